import { judge } from '../support/world.js';

/** Why a lone path is broken. */
export const reasonFor = (presented, options) => judge(presented, options).paths[0].reason;
