// Runs inside KWin 5.27 or 6. A script can call out but cannot be called, so this one keeps a
// call to its client open: the reply is a request, and the next call carries the answer.

/**
 * @typedef {{width: number, height: number}} Size
 * @typedef {{x: number, y: number} & Size} Rect
 * @typedef {{connect(handler: (window: KwinWindow) => void): void}} Signal
 *
 * @typedef {Record<
 *     "active" | "minimized" | "hidden" | "deleted" | "modal" | "dialog" | "transient" | "managed"
 *     | "popupWindow" | "appletPopup" | "tooltip" | "dndIcon" | "outline" | "specialWindow"
 *     | "splash" | "toolbar" | "onAllDesktops" | "unresponsive" | "moveable" | "resizeable"
 *     | "minimizable" | "maximizable" | "closeable", boolean
 * > & Record<"captionChanged" | "frameGeometryChanged" | "minimizedChanged", Signal> & {
 *     internalId: object, pid: number, stackingOrder: number, activities: string[],
 *     caption: string, frameGeometry: Rect, bufferGeometry: Rect, minSize: Size, maxSize: Size,
 *     captionNormal?: string, clientGeometry?: Rect, maximizeMode?: number, inputMethod?: boolean,
 *     windowId?: number, desktops: unknown[], x11DesktopIds: number[],
 *     closeWindow(): void, setMaximize(tall: boolean, wide: boolean): void,
 * }} KwinWindow
 *
 * KWin 5 says "client" where 6 says "window", and each has only its own members.
 * @typedef {Record<
 *     "clientAdded" | "clientRemoved" | "clientActivated" | "windowAdded" | "windowRemoved"
 *     | "windowActivated" | "currentDesktopChanged", Signal
 * > & {
 *     clientList(): KwinWindow[], windowList(): KwinWindow[],
 *     activeClient: KwinWindow, activeWindow: KwinWindow,
 *     currentDesktop: unknown, currentActivity: string, cursorPos: {x: number, y: number},
 *     clientArea(option: number, window: KwinWindow): Rect,
 * }} Workspace
 *
 * @typedef {{interval: number, singleShot: boolean, timeout: Signal, start(): void}} Timer
 * @typedef {{
 *     workspace: Workspace, KWin: {MaximizeArea: number}, QTimer: new () => Timer,
 *     callDBus(name: string, path: string, iface: string, method: string, ...rest: unknown[]): void,
 * }} Globals
 *
 * @typedef {{do: "focus" | "minimize" | "maximize" | "restore" | "close"}
 *     | {do: "move", x: number, y: number} | {do: "resize", width: number, height: number}} Change
 * @typedef {{ask: "stack" | "pointer" | "watch"}
 *     | {ask: "control", id: string, change: Change, inset: Rect | null}} Question
 */

/**
 * @param {Globals} globals
 * @param {string} client Its unique name on the bus.
 * @param {string} name What this script was loaded as.
 */
function serve(globals, client, name) {
    const { workspace, KWin, QTimer, callDBus } = globals;
    const TICK_MS = 500;
    // Well within the 25 s after which Qt gives up on the open call.
    const LEASE_TICKS = 20;
    const MERGE_EVENTS_MS = 5;
    const FULLY_MAXIMIZED = 3;
    const isSix = typeof workspace.windowList === "function";

    let ticks = 0;
    let servingUntil = LEASE_TICKS;
    let watchingUntil = 0;
    let hasEnded = false;

    /** @type {(method: string, ...rest: unknown[]) => void} */
    const tell = (method, ...rest) => callDBus(client, "/", "agent_desktop.KWin", method, name, ...rest);

    /** @type {(interval: number, singleShot: boolean, handler: () => void) => Timer} */
    function timer(interval, singleShot, handler) {
        const made = new QTimer();
        made.interval = interval;
        made.singleShot = singleShot;
        made.timeout.connect(handler);
        return made;
    }

    function windows() {
        const all = Array.from(isSix ? workspace.windowList() : workspace.clientList());
        return all.filter((it) => !(it.deleted || it.tooltip || it.dndIcon || it.outline));
    }

    /** @type {(rect: Rect) => Rect} */
    const plain = (rect) => ({ x: rect.x, y: rect.y, width: rect.width, height: rect.height });

    /**
     * The frame adds KWin's title bar to this, and the buffer adds the app's shadow.
     * @type {(frame: Rect, buffer: Rect) => Rect}
     */
    function overlap(frame, buffer) {
        const x = Math.max(frame.x, buffer.x);
        const y = Math.max(frame.y, buffer.y);
        const right = Math.min(frame.x + frame.width, buffer.x + buffer.width);
        const bottom = Math.min(frame.y + frame.height, buffer.y + buffer.height);
        return { x, y, width: Math.max(0, right - x), height: Math.max(0, bottom - y) };
    }

    /** @type {(it: KwinWindow) => Rect} */
    const boundsOf = (it) => plain(it.clientGeometry || overlap(it.frameGeometry, it.bufferGeometry));

    /** @param {KwinWindow} it */
    function isShowing(it) {
        /** @type {(all: unknown[], current: unknown) => boolean} */
        const isOn = (all, current) => all.length === 0 || Array.from(all).includes(current);
        return !it.minimized && !it.hidden && isOn(it.activities, workspace.currentActivity)
            && (it.onAllDesktops || isOn(isSix ? it.desktops : it.x11DesktopIds, workspace.currentDesktop));
    }

    /**
     * Older versions tell a script neither whether a window is maximized nor its title without
     * the marks that KWin appends. The client asks for those where they could matter.
     * @type {(it: KwinWindow, frame: Rect) => boolean}
     */
    function isInDoubt(it, frame) {
        if (it.captionNormal === undefined && (it.unresponsive || /[\u200e}]$|<@/.test(it.caption))) {
            return true;
        }
        if (it.maximizeMode !== undefined) {
            return false;
        }
        const room = workspace.clientArea(KWin.MaximizeArea, it);
        return frame.width > 0.9 * room.width && frame.height > 0.9 * room.height;
    }

    /** @param {KwinWindow} it */
    function describe(it) {
        const frame = plain(it.frameGeometry);
        const popup = it.popupWindow || it.appletPopup || !it.managed;
        const shell = Boolean(it.inputMethod) || (it.specialWindow && !popup && !it.splash && !it.toolbar);
        return {
            id: String(it.internalId),
            order: it.stackingOrder,
            pid: it.pid,
            x11: it.windowId || null,
            title: it.captionNormal === undefined ? it.caption : it.captionNormal,
            frame,
            bounds: boundsOf(it),
            buffer: plain(it.bufferGeometry),
            popup,
            shell,
            dialog: it.dialog || it.transient,
            modal: it.modal,
            focused: it.active,
            minimized: it.minimized,
            maximized: it.maximizeMode === FULLY_MAXIMIZED,
            showing: isShowing(it),
            in_doubt: !popup && !shell && isInDoubt(it, frame),
        };
    }

    /**
     * KWin holds a script to none of an app's limits. Those of an X11 app count its shadow.
     * @type {(it: KwinWindow, side: keyof Size, length: number) => number}
     */
    function allowed(it, side, length) {
        const shadow = it.windowId ? it.bufferGeometry[side] - boundsOf(it)[side] : 0;
        return Math.max(it.minSize[side] - shadow, Math.min(length, it.maxSize[side] - shadow));
    }

    /**
     * `inset` is how the bounds differ from the frame, where only X11 tells that.
     * @type {(it: KwinWindow, change: Change, inset: Rect | null) => boolean}
     */
    function control(it, change, inset) {
        const frame = plain(it.frameGeometry);
        const bounds = inset === null ? boundsOf(it) : {
            x: frame.x + inset.x,
            y: frame.y + inset.y,
            width: frame.width + inset.width,
            height: frame.height + inset.height,
        };
        /** @type {(isAllowed: boolean, act: () => unknown) => boolean} */
        const when = (isAllowed, act) => {
            if (isAllowed) {
                act();
            }
            return isAllowed;
        };
        switch (change.do) {
            case "focus":
                return when(true, () => (workspace[isSix ? "activeWindow" : "activeClient"] = it));
            case "move":
                frame.x += change.x - bounds.x;
                frame.y += change.y - bounds.y;
                return when(it.moveable, () => (it.frameGeometry = frame));
            case "resize":
                frame.width += allowed(it, "width", change.width) - bounds.width;
                frame.height += allowed(it, "height", change.height) - bounds.height;
                return when(it.resizeable, () => (it.frameGeometry = frame));
            case "minimize":
                return when(it.minimizable, () => (it.minimized = true));
            case "maximize":
                return when(it.maximizable, () => it.setMaximize(true, true));
            case "restore":
                it.minimized = false;
                return when(true, () => it.setMaximize(false, false));
            case "close":
                return when(it.closeable, () => it.closeWindow());
        }
    }

    /** @type {Set<string>} */
    const unreported = new Set();
    const reporter = timer(MERGE_EVENTS_MS, true, () => {
        unreported.forEach((kind) => tell("Event", kind));
        unreported.clear();
    });

    /** @type {(kind: string) => () => void} */
    const reporting = (kind) => () => {
        if (ticks >= watchingUntil) {
            return;
        }
        if (unreported.size === 0) {
            reporter.start();
        }
        unreported.add(kind);
    };

    function listen() {
        const changed = reporting("windows");
        /** @param {KwinWindow} it */
        const follow = (it) => {
            [it.captionChanged, it.frameGeometryChanged, it.minimizedChanged]
                .forEach((signal) => signal.connect(changed));
        };
        windows().forEach(follow);
        const [added, removed, activated] = isSix
            ? [workspace.windowAdded, workspace.windowRemoved, workspace.windowActivated]
            : [workspace.clientAdded, workspace.clientRemoved, workspace.clientActivated];
        added.connect(follow);
        [added, removed, workspace.currentDesktopChanged].forEach((signal) => signal.connect(changed));
        activated.connect(reporting("focus"));
    }

    /** @param {Question} request */
    function answer(request) {
        switch (request.ask) {
            case "stack":
                return windows().map(describe);
            case "pointer":
                return { x: workspace.cursorPos.x, y: workspace.cursorPos.y };
            case "watch":
                if (watchingUntil === 0) {
                    listen();
                }
                watchingUntil = ticks + LEASE_TICKS;
                return null;
            case "control": {
                const found = windows().find((it) => String(it.internalId) === request.id);
                return found ? control(found, request.change, request.inset) : null;
            }
        }
    }

    /** @param {string} request Empty when the client leaves. */
    function onRequest(request) {
        if (hasEnded || request === "") {
            return;
        }
        servingUntil = ticks + LEASE_TICKS;
        let result;
        try {
            result = { Ok: answer(JSON.parse(request)) };
        } catch (error) {
            result = { Err: String(error) };
        }
        tell("Next", JSON.stringify(result), onRequest);
    }

    function end() {
        hasEnded = true;
        tell("End", "");
        callDBus("org.kde.KWin", "/Scripting", "org.kde.kwin.Scripting", "unloadScript", name);
    }

    const watchdog = timer(TICK_MS, false, () => {
        ticks += 1;
        if (ticks >= servingUntil) {
            return end();
        }
        const bus = "org.freedesktop.DBus";
        /** @param {boolean} isAlive */
        const onAnswer = (isAlive) => isAlive || end();
        callDBus(bus, "/org/freedesktop/DBus", bus, "NameHasOwner", client, onAnswer);
    });
    watchdog.start();
    tell("Next", "", onRequest);
    // The caller keeps these, or they would be collected as garbage.
    return [watchdog, reporter];
}
