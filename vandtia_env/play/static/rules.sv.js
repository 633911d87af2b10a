// The rules in Swedish: the house rules of the form, and the sentences of the sheet.

export default {
  about: {
    vandtia: "Lägg lika eller högre. En tia vänder högen.",
    vandatta: "Följ färg eller valör. En åtta byter färg.",
  },
  presets: { plain: "Vanliga regler", shithead: "Shithead", own: "Egen blandning" },
  house: {
    both: {
      decks: ["Kortlekar", "Två behövs från sex spelare."],
      max_moves: ["Draggräns"],
      skip_card: ["Stå över-kort", "Nästa spelare står över."],
      reverse_card: ["Riktningskort", "Spelet byter riktning."],
    },
    vandtia: {
      stacking: ["Lägga på", "Lägg först lika kort på de öppna."],
      swap: ["Byta", "Välj dina öppna kort själv."],
      jokers: ["Jokrar", "Två per lek; de gäller som tvåor."],
      sevens_reset: ["Sjuan nollar", "En sjua passar på allt, och allt på den."],
      no_special_finish: ["Ingen utgång på specialkort", "Ingen går ut på tvåa, tia eller ess."],
      free_pickup: ["Ta upp fritt", "Chansa eller ta upp fast du kan lägga."],
      play_to_last: ["Spela till sist", "Fortsätt tills en spelare är kvar."],
      two_again: ["Igen efter tvåa", "Efter en tvåa lägger du igen."],
      chance_card: ["Chansa", "Pröva talongens översta kort."],
      lowest_starts: ["Lägst börjar", "Lägsta kortet på hand börjar."],
      pickup_with_up: ["Ta upp med öppet kort", "Utan hand följer ett med högen."],
      low_card: ["Lågkort", "Bara lika eller lägre passar på det."],
      glass_card: ["Glaskort", "Passar på allt och är genomskinligt."],
      reward: ["Det som räknas", "Att bli först, eller att inte bli sist."],
    },
    vandatta: {
      free_draw: ["Dra fritt", "Dra fast du kan lägga."],
      eight_on_eight: ["Åtta på åtta", "En åtta får läggas på en åtta."],
      lappen: ["Lappen", "Sägs det åt dig eller av dig?"],
      deals: ["Givar", "Lägst summa vinner."],
      hand_size: ["Kort i given", "Till varje spelare."],
      draws: ["Kort att dra", "Innan du får passa."],
      draw_two_card: ["Dra två-kort", "Nästa spelare svarar eller drar två."],
      points: ["Poäng", "Efter valör kostar en åtta 50."],
      reward: ["Motståndarna spelar om"],
    },
  },
  values: {
    none: "inget",
    false: "nej",
    auto: "auto",
    manual: "själv",
    win: "vinst",
    loser: "inte sist",
    points: "poäng",
    standard: "vanliga",
    face: "valör",
  },
  clashes: {
    decks: "En kortlek räcker inte till så många spelare. Välj två, eller lämna Kortlekar tomt.",
    reward: "För att spela om att inte bli sist behövs ”Spela till sist”.",
    sevens_reset: "{rules} kan inte båda ha sjuan.",
    sameRank: "{rules} kan inte ha samma valör.",
  },
  sheets: {
    vandtia: {
      goal: "Bli först av med alla kort.",
      goalPlaces:
        "Bli av med alla kort. Spelet fortsätter tills en spelare är kvar, och varje placering räknas.",
      goalLoser:
        "Bli av med alla kort. Spelet fortsätter tills en spelare är kvar, och bara den förlorar.",
      order: "Du spelar från handen, sedan dina öppna kort och sist, i blindo, dina dolda.",
      swap: "Först tar var och en upp sina öppna kort och väljer tre av de sex att lägga öppet.",
      stacking:
        "Innan spelet börjar får du lägga handkort på öppna kort av samma valör, dina egna eller andras, och dra nya.",
      lowestStarts:
        "Den som har lägsta kortet på hand börjar; kort som passar på allt räknas inte.",
      turn: "På din tur lägger du ett eller flera kort av en valör som är lika med eller högre än högens översta. Ess är högst och färgen spelar ingen roll. Sedan drar du upp till tre kort på hand, så länge talongen räcker.",
      low: "Valören {low_card} är lågkort: nästa kort måste vara lika eller lägre, eller ett som passar på allt.",
      twoAgain: "En tvåa passar på allt, och du lägger igen ovanpå den.",
      twoPasses: "En tvåa passar på allt, och nästa spelare får lägga vad som helst på den.",
      jokers: "Jokrar gäller som tvåor.",
      ten: "En tia passar också på allt och vänder högen, liksom fyra lika i följd. Den som vänder högen börjar på en ny.",
      sevens: "En sjua passar på allt och allt passar på den, men turen går vidare.",
      glass:
        "Valören {glass_card} är glas: den passar på allt, och nästa kort måste passa på kortet under glaset.",
      skip: "När valören {skip_card} läggs får nästa spelare stå över, om inte högen vänds.",
      reverse: "När valören {reverse_card} läggs byter spelet riktning, om inte högen vänds.",
      stuck: "Kan du inte lägga tar du upp högen.",
      stuckChance:
        "Kan du inte lägga tar du upp högen, eller chansar med talongens översta kort. Passar det inte får du ta upp både kortet och högen.",
      freePickup: "Det får du göra även när du kan lägga, om det finns en hög.",
      pickupWithUp: "Tar du upp högen utan kort på hand följer ett av dina öppna kort med.",
      finish: "Ingen går ut på en tvåa, en tia eller ett ess.",
      finishJokers: "Ingen går ut på en tvåa, en tia, ett ess eller en joker.",
      finishEnd:
        "Finns bara sådana kort kvar är spelet slut, och de som är kvar delar på resultatet.",
    },
    vandatta: {
      goal: "Bli först av med alla kort. Var och en får {hand_size} i given.",
      turn: "Lägg ett kort av samma färg eller valör som högens översta; du får fortsätta med fler kort av samma valör.",
      eight: "En åtta passar på allt utom en åtta, och du väljer vilken färg som ska följa.",
      eightOnEight:
        "En åtta passar på allt, även en annan åtta, och du väljer vilken färg som ska följa.",
      ace: "Ett ess passar på sin egen färg eller på ett ess, men aldrig på en åtta: alla andra drar ett kort och du lägger igen.",
      finish: "Du kan inte gå ut på en åtta eller ett ess.",
      startingAce: "Är startkortet ett ess drar alla ett kort.",
      skip: "När valören {skip_card} läggs får nästa spelare stå över.",
      reverse: "När valören {reverse_card} läggs byter spelet riktning.",
      drawTwo:
        "Varje kort av valören {draw_two_card} gör nästa spelare skyldig två kort. Skulden skickas vidare med ett till av valören; annars drar man hela skulden, och turen är slut.",
      mayDraw: "Om du inte kan eller vill lägga drar du.",
      mustPlay: "Du måste lägga om du kan. Annars drar du.",
      drawOne: "Efter ett kort får du passa, om du fortfarande inte lägger.",
      drawMore: "Dra ett kort i taget; efter {draws} får du passa, om du fortfarande inte lägger.",
      lappenAuto: "När du har ett enda vanligt kort kvar sägs ”lappen” åt dig.",
      lappenManual: "Säg ”lappen” när du har ett enda vanligt kort kvar. Att tiga kostar tre kort.",
      points:
        "När någon går ut får de andra 10 poäng för varje åtta, 5 för varje ess och 1 för varje annat kort.",
      pointsFace:
        "När någon går ut får de andra 50 poäng för varje åtta, 10 för varje klätt kort, 1 för varje ess och valören för varje annat kort.",
      single: "Den som går ut vinner.",
      match: "Efter {deals} givar vinner lägst summa. Varje giv börjar en plats längre fram.",
    },
  },
};
