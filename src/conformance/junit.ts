import { visible } from '../encoding/text.js';
import { countsOf, factsOf, type Report, type Result } from './report.js';

/** XML cannot hold most control characters in any form, so they are spelled out. */
function escaped(text: string): string {
  return visible(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function counted(results: readonly Result[]): string {
  const { diverged, notRun } = countsOf(results);
  return `tests="${results.length}" failures="${diverged}" errors="0" skipped="${notRun}"`;
}

function detail(result: Result): string {
  if (result.status === 'passed') return '';
  if (result.status === 'not-run') return `<skipped message="${escaped(result.why)}"/>`;
  const message = escaped(`expected ${result.expected}, got ${result.got}`);
  return `<failure message="${message}">${factsOf(result).map(escaped).join('\n')}</failure>`;
}

/** A suite for each rule, and in it a class for each basis. */
export function junitOf({ rules, cases }: Report): string {
  const suites = rules.flatMap(({ rule }) => {
    const results = cases.filter((result) => result.rule === rule);
    const testcase = (result: Result): string =>
      `    <testcase classname="${escaped(`${rule}.${result.basis}`)}" name="${escaped(result.id)}">${detail(result)}</testcase>`;
    return [`  <testsuite name="${escaped(rule)}" ${counted(results)}>`, ...results.map(testcase), '  </testsuite>'];
  });
  const root = `<testsuites name="warranto conformance" ${counted(cases)}>`;
  return ['<?xml version="1.0" encoding="UTF-8"?>', root, ...suites, '</testsuites>', ''].join('\n');
}
