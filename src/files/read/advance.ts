/** Is told of each further share of a piece of work that is done. The shares come to 1. */
export type Advance = (share: number) => void;

/** For a step that makes up this share of the work. */
export const partOf =
  (advance: Advance, weight: number): Advance =>
  (share) =>
    advance(share * weight);

/** Tells `progress` the sum of the shares so far. */
export function summed(progress: (share: number) => void): Advance {
  let done = 0;
  return (share) => {
    done += share;
    progress(done);
  };
}
