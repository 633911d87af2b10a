// What the person has chosen for a new game. It outlasts a reload, until the command line
// suggests something else.

export class Wishes {
  constructor(menu) {
    const tables = menu.games.map(({ name, opponents, rules }) => [
      name,
      { opponents, rules: Object.fromEntries(rules.map((rule) => [rule.name, rule.value])) },
    ]);
    const suggested = { game: menu.game, seat: menu.seat, tables: Object.fromEntries(tables) };
    this.basis = JSON.stringify([suggested, menu.games.map(({ agents }) => agents)]);
    const kept = JSON.parse(localStorage.wishes ?? "{}");
    Object.assign(this, kept.basis === this.basis ? kept : suggested);
  }

  /** The `opponents` and the `rules` for the chosen game. */
  get table() {
    return this.tables[this.game];
  }

  setPlayers(count) {
    const { opponents } = this.table;
    this.table.opponents = Array.from(
      { length: count - 1 },
      (_, index) => opponents[index] ?? opponents.at(-1),
    );
  }

  /** A seat that the table does not have is drawn. */
  order() {
    const seat = this.seat > this.table.opponents.length ? null : this.seat;
    return { game: this.game, seat, ...this.table };
  }

  keep() {
    localStorage.wishes = JSON.stringify(this);
  }
}
