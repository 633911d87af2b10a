// The rules in English: the house rules of the form, and the sentences of the sheet.

export default {
  about: {
    vandtia: "Play equal or higher. A ten burns the pile.",
    vandatta: "Follow suit or rank. An eight changes the suit.",
  },
  presets: { plain: "Usual rules", shithead: "Shithead", own: "Own mix" },
  house: {
    both: {
      decks: ["Decks", "Two are needed from six players."],
      max_moves: ["Move limit"],
      skip_card: ["Skip card", "The next player loses a turn."],
      reverse_card: ["Reverse card", "The order of play turns round."],
    },
    vandtia: {
      stacking: ["Stacking", "Lay matching cards on face-up ones first."],
      swap: ["Swap", "Choose your own face-up cards."],
      jokers: ["Jokers", "Two a deck; they act as twos."],
      sevens_reset: ["Sevens reset", "A seven fits on all, and all on it."],
      no_special_finish: ["No special finish", "Nobody goes out on a 2, 10 or ace."],
      free_pickup: ["Free pick-up", "Chance or pick up even if you can play."],
      play_to_last: ["Play to the last", "Go on until one player is left."],
      two_again: ["Again after a two", "A two gives you another play."],
      chance_card: ["Taking a chance", "Try the top card of the stock."],
      lowest_starts: ["Lowest starts", "The lowest card in hand begins."],
      pickup_with_up: ["Pick up with a face-up card", "With no hand, one goes with the pile."],
      low_card: ["Low card", "Only equal or lower fits on it."],
      glass_card: ["Glass card", "It fits on all, and is seen through."],
      reward: ["What counts", "Coming first, or not coming last."],
    },
    vandatta: {
      free_draw: ["Free draw", "Draw even if you can play."],
      eight_on_eight: ["Eight on eight", "An eight may go on an eight."],
      lappen: ["Lappen", "Is it said for you, or by you?"],
      deals: ["Deals", "The lowest total wins."],
      hand_size: ["Cards dealt", "To each player."],
      draws: ["Draws", "Before you may pass."],
      draw_two_card: ["Draw-two card", "The next player answers it, or draws two."],
      points: ["Points", "By face, an eight costs 50."],
      reward: ["The agents play for"],
    },
  },
  values: {
    none: "none",
    false: "no",
    auto: "auto",
    manual: "manual",
    win: "winning",
    loser: "not last",
    points: "points",
    standard: "usual",
    face: "by face",
  },
  clashes: {
    decks: "One deck is not enough for so many players. Choose two, or leave Decks empty.",
    reward: "Playing not to come last needs “Play to the last”.",
    sevens_reset: "{rules} cannot both have the seven.",
    sameRank: "{rules} cannot be the same rank.",
  },
  sheets: {
    vandtia: {
      goal: "Be the first with no cards left.",
      goalPlaces:
        "Get rid of your cards. Play goes on until one player is left, and every place counts.",
      goalLoser:
        "Get rid of your cards. Play goes on until one player is left, and only that one loses.",
      order:
        "You play from your hand, then from your face-up cards, and last, blindly, from your face-down cards.",
      swap: "First, each player takes up their face-up cards, and chooses three of the six to lay face up.",
      stacking:
        "Before play begins, you may stack hand cards on anybody's face-up cards of the same rank, and draw new ones.",
      lowestStarts:
        "The player with the lowest card in hand starts; cards that fit on anything do not count.",
      turn: "On your turn, play one or more cards of one rank, equal to or higher than the top of the pile. Aces are high and suits do not matter. Then you draw up to three cards, while the stock lasts.",
      low: "Each {low_card} is a low card: the next card must be equal or lower, or one that fits on anything.",
      twoAgain: "A two fits on anything, and you play again on top of it.",
      twoPasses: "A two fits on anything, and the next player may play anything on it.",
      jokers: "Jokers act as twos.",
      ten: "A ten also fits on anything, and burns the pile, as do four of a rank in a row. Whoever burns the pile starts a new one.",
      sevens: "A seven fits on anything and anything fits on it, but the turn passes.",
      glass:
        "Each {glass_card} is glass: it fits on anything, and the next card must fit on the card under the glass.",
      skip: "After each play of {skip_card}s the next player loses a turn, unless the pile burns.",
      reverse:
        "After each play of {reverse_card}s the order of play turns round, unless the pile burns.",
      stuck: "If you cannot play, pick up the pile.",
      stuckChance:
        "If you cannot play, pick up the pile, or take a chance on the top card of the stock. If that card does not fit, you pick up both it and the pile.",
      freePickup: "You may do so even when you could play, if there is a pile.",
      pickupWithUp:
        "If you pick up the pile with no hand, you take one of your face-up cards with it.",
      finish: "Nobody goes out on a two, a ten or an ace.",
      finishJokers: "Nobody goes out on a two, a ten, an ace or a joker.",
      finishEnd:
        "If only such cards are left, the game ends, and those who are still in share the result.",
    },
    vandatta: {
      goal: "Be the first with no cards left. Each player is dealt {hand_size}.",
      turn: "Play a card of the same suit or rank as the top of the pile; you may go on with more cards of its rank.",
      eight: "An eight fits on anything but an eight, and you name the suit that must follow.",
      eightOnEight:
        "An eight fits on anything, another eight too, and you name the suit that must follow.",
      ace: "An ace fits on its own suit or on an ace, but never on an eight: everybody else draws a card, and you play again.",
      finish: "You cannot go out on an eight or an ace.",
      startingAce: "If the starting card is an ace, everybody draws a card.",
      skip: "After each play of {skip_card}s the next player loses a turn.",
      reverse: "After each play of {reverse_card}s the order of play turns round.",
      drawTwo:
        "Each {draw_two_card} makes the next player owe two cards. They pass the debt on with another {draw_two_card}, or draw all that is owed, which ends their turn.",
      mayDraw: "If you cannot play, or do not want to, you draw.",
      mustPlay: "You must play if you can. If not, you draw.",
      drawOne: "After one card you may pass, if you still do not play.",
      drawMore: "Draw one card at a time; after {draws} you may pass, if you still do not play.",
      lappenAuto: "When you are left with one ordinary card, “lappen” is said for you.",
      lappenManual:
        "Say “lappen” when you are left with one ordinary card. Keeping quiet costs three cards.",
      points:
        "When somebody goes out, the others score 10 for each eight, 5 for each ace and 1 for each other card.",
      pointsFace:
        "When somebody goes out, the others score 50 for each eight, 10 for each court card, 1 for each ace, and the number on each other card.",
      single: "Whoever goes out wins.",
      match: "After {deals} deals the lowest total wins. Each deal starts one seat further on.",
    },
  },
};
