"""The front end: plain JavaScript modules that any page can mount, any number of times.

A page needs `web.css`, and either serves these files or takes `bundle(entry)`, which is one script.

    import { mountPlayer } from "./player.js";
    const player = mountPlayer(element, picture);  // `picture` is the JSON of `player_data(scene)`

    player.js     mountPlayer: a picture with its caption and controls, made of the next seven
    stepper.js    mountStepper: Back, Play, Next, a slider, and their keys
    scene.js      mountScene: the picture as it is at each step
    camera.js     mountCamera: which part of it shows, and how large
    gestures.js   watchGestures: drag, pinch and wheel
    folds.js      watchFolds: opening a folded card, and closing it
    overview.js   mountOverview: a small map of a picture that does not fit
    guess.js      mountGuess: typing a step's number before it is shown
    marking.js    markPaper: compares answers, which answers.js reads, with what Python worked out
    chart.js      mountChart: lines through the epochs
    number.js     addNumber: a box and a slider for one number
    widget.js     render: sliders above a player, for `ag.play`
    dom.js        helpers for elements and numbers

The comment on each function gives its options and what it returns.
"""

from autograd.show.web.page import bundle, fill_page
from autograd.show.web.player import Player, player_data, to_html

__all__ = ["Player", "bundle", "fill_page", "player_data", "to_html"]
