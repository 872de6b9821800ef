"""The playground as a static site, in which Python runs in the browser, on Pyodide.

    export.py      `chalkgrad play --export`: the files of the site, and writing them
    fetching.py    the parts that come from npm and pip, at pinned versions
    packing.py     Python's files, in the form that starts quickest
    licences.py    the licences of what the site carries

These run in the browser, where `web/worker.js` loads them:

    in_browser.py  what stands in for pygraphviz, matplotlib and threads
    typed.py       the Python tab: it runs a learner's code, so the local server never imports it
"""
