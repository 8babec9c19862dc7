// How each hop's limits stand beside its parent's, for drawing. It only compares words; the core is what judges.
import type { HopView } from './hop-view.js';
import { type Limit, named, type Permission, permissionsOf } from './limits.js';

export interface ComparedLimit extends Limit {
  /** Absent at the root, and where the parent's has the same words. */
  readonly change?: 'new' | { readonly was: string } | undefined;
  /** Its maximum, as a share of the largest on the path. */
  readonly share?: number | undefined;
}

export interface ComparedHop {
  readonly permissions: readonly (Omit<Permission, 'limits'> & { readonly limits: readonly ComparedLimit[] })[];
  /** What the parent names, and this hop does not. */
  readonly dropped: readonly string[];
}

function limitsByTopic(permissions: readonly Permission[]): Map<string, Limit[]> {
  const topics = new Map<string, Limit[]>();
  for (const limit of permissions.flatMap(({ limits }) => limits)) {
    const same = topics.get(limit.topic) ?? [];
    same.push(limit);
    topics.set(limit.topic, same);
  }
  return topics;
}

export function compareHops(hops: readonly (Pick<HopView, 'entries' | 'scopes'> | undefined)[]): ComparedHop[] {
  const all = hops.map((hop): Permission[] => [
    ...(hop?.scopes.length ? [{ names: hop.scopes.map(named), limits: [] }] : []),
    ...(hop?.entries ?? []).flatMap(permissionsOf),
  ]);
  const largest = new Map(
    [...limitsByTopic(all.flat())].map(([topic, limits]) => [
      topic,
      limits.reduce((most, limit) => Math.max(most, limit.most ?? 0), 0),
    ]),
  );
  return all.map((permissions, index) => {
    // Nothing is known of a token that cannot be read, so nothing is compared with it.
    const parent = hops[index] && hops[index - 1] && all[index - 1];
    const above = limitsByTopic(parent ?? []);
    const compared = (limit: Limit): ComparedLimit => {
      const was = above.get(limit.topic) ?? [];
      const scale = largest.get(limit.topic);
      const isSame = !parent || was.some(({ words }) => words === limit.words);
      return {
        ...limit,
        change: isSame ? undefined : was.length === 1 ? { was: (was[0] as Limit).words } : 'new',
        share: scale && limit.most !== undefined ? Math.max(0, limit.most / scale) : undefined,
      };
    };
    const kept = new Set(permissions.flatMap(({ names }) => names));
    return {
      permissions: permissions.map((permission) => ({ ...permission, limits: permission.limits.map(compared) })),
      dropped: [...new Set(parent?.flatMap(({ names }) => names))].filter((name) => !kept.has(name)),
    };
  });
}
