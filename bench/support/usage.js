// What a process has used, where Linux says. Elsewhere each figure is NaN.
import { readdirSync, readFileSync } from 'node:fs';

const read = (path) => readFileSync(`/proc/${path}`, 'latin1');
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** Milliseconds that all of its threads have run. Other load hardly changes it. */
export function cpuMs(pid) {
  try {
    return sum(readdirSync(`/proc/${pid}/task`).map((task) => parseInt(read(`${pid}/task/${task}/schedstat`)))) / 1e6;
  } catch {
    return NaN;
  }
}

/** The same, with its children's. */
export function familyCpuMs(pid) {
  if (process.platform !== 'linux') return NaN;
  return sum([pid, ...(read(`${pid}/task/${pid}/children`).match(/\d+/g) ?? [])].map(cpuMs));
}

/** `field` is `VmRSS` for what is resident now, or `VmHWM` for the most that ever was. */
export function megabytes(pid, field) {
  if (process.platform !== 'linux') return NaN;
  return (Number(new RegExp(`${field}:\\s*(\\d+)`).exec(read(`${pid}/status`))[1]) * 1024) / 1e6;
}
