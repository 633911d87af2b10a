// The page's addresses, and the places that they stand for.
//
//   #KEY                       a game
//   #KEY/replay/12             its replay, after twelve moves
//   #KEY/review/12?seat=1      the same as that seat saw it, with the review beside it
//   #KEY/replay/12-count       the hands as they were counted, if that move ended a deal
//   #/replay/12                a record from a file, which the browser's history holds

const FORM = /^#([\w-]*)(?:\/(replay|review)(?:\/(\d+)(-count)?)?(?:\?seat=(\d))?)?$/;

export function placeAt(address) {
  const [, key = "", view, move = 0, count, seat = ""] = address.match(FORM) ?? [];
  return { key, view, move: Number(move), isCount: Boolean(count), seat };
}

export const addressOf = ({ key = "", view, move = 0, isCount, seat = "" }) =>
  `#${key}/${view}/${move}${isCount ? "-count" : ""}${seat === "" ? "" : `?seat=${seat}`}`;
