export function isLoopback({ hostname }: URL): boolean {
  return hostname === 'localhost' || hostname === '[::1]' || /^127\.\d+\.\d+\.\d+$/.test(hostname);
}

/** Any name or address that leads to this host, as far as its text shows. */
export function isThisHost(url: URL): boolean {
  return (
    isLoopback(url) ||
    /(?:^|\.)localhost\.?$|^0\.[\d.]+$|^\[::(?:ffff:(?:7f[\da-f]{2}|0):[\da-f]+)?\]$/.test(url.hostname)
  );
}

/** Trust is fetched over TLS, unless it never leaves this host. */
export function isFetchable(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const url = new URL(text);
  return (
    url.username + url.password === '' && (url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback(url)))
  );
}
