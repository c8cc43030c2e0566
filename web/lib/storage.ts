/** A browser may deny storage, to a report opened from mail above all; a value then lasts only for the visit. */
export function withStorage<Value>(use: (storage: Storage) => Value): Value | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}
