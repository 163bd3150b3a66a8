//! Pressing keys and typing.

use std::fmt;
use std::time::Duration;

use super::hold::keys_of;
use super::{Desk, Hold, Menu};
use crate::call::Deadline;
use crate::control::{DEFAULT_TIMEOUT, awaitable};
use crate::{Call, Desktop, Error, KeyCombo, Mechanism, Outcome, Policy, Result, WindowSelector};

/// How long a menu that a key opens may take to show.
const MENU_TIME: Duration = Duration::from_millis(400);
const MAX_TYPED_BYTES: usize = 10_000;

impl Desktop {
    /// Presses a key with its modifiers: a [`KeyCombo`], a [`KeyName`](crate::KeyName), or text
    /// such as `"ctrl+s"`.
    ///
    /// With [`window`](Press::window) the keys go to that window, and the focus stays where it is.
    /// Without, they go to whichever has the focus, which needs [`Policy::Headed`].
    ///
    /// ```no_run
    /// # async fn run(desktop: agent_desktop::Desktop) -> agent_desktop::Result<()> {
    /// desktop.press("ctrl+s").window("mousepad").await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// `INVALID_ARGS`, or `POLICY_DENIED` for a blocked shortcut or a window that takes only real
    /// keys.
    pub fn press(&self, combo: impl fmt::Display) -> Press {
        let (desktop, combo) = (self.clone(), combo.to_string().parse());
        Press { desktop, combo, window: None, force: false, timeout: DEFAULT_TIMEOUT }
    }

    /// Types up to 10,000 bytes of any text on the real keyboard, whatever its layout. It needs
    /// [`Policy::Headed`]. To fill in a field, use [`Ref::type_text`](crate::Ref::type_text),
    /// which reads the text back.
    pub fn type_text(&self, text: impl Into<String>) -> Typing {
        let text = text.into();
        let timeout =
            DEFAULT_TIMEOUT + Duration::from_millis(30) * text.len().min(MAX_TYPED_BYTES) as u32;
        Typing { desktop: self.clone(), text, window: None, timeout }
    }

    /// Runs `keys` while `window`, or else an allowed app, has the real keyboard.
    async fn with_keyboard<T>(
        &self,
        what: &str,
        window: Option<&crate::Window>,
        deadline: Deadline,
        keys: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        self.require(Policy::Headed, what)?;
        let Some(window) = window else {
            let _turn = self.take_input(what, deadline).await?;
            self.require_reachable(what, self.platform().windows.active(), deadline).await?;
            return keys.await;
        };
        let desk = Desk::borrow(self, window, deadline).await?;
        let sent = async { desk.require_keyboard().await.map(|()| keys)?.await }.await;
        let may_open = sent.is_ok() && desk.took_focus();
        desk.give_back(if may_open { Menu::Possible(MENU_TIME) } else { Menu::Unlikely }).await;
        sent
    }
}

/// A pending [`Desktop::press`]. Its effect is never read back.
#[derive(Debug)]
#[must_use = "nothing is pressed until this is awaited"]
pub struct Press {
    desktop: Desktop,
    combo: Result<KeyCombo>,
    window: Option<WindowSelector>,
    force: bool,
    timeout: Duration,
}

impl Press {
    /// Sends the keys to this window. If it takes only real keys, as GTK4 windows do, then under
    /// [`Policy::Headed`] it gets the focus for as long as that takes.
    pub fn window(mut self, window: impl Into<WindowSelector>) -> Self {
        self.window = Some(window.into());
        self
    }

    /// Allows a shortcut that closes or leaves the app, or locks the session, such as `alt+f4`.
    pub fn force(mut self) -> Self {
        self.force = true;
        self
    }

    /// Presses the real keys and keeps them down. It needs [`Policy::Headed`], and takes no window.
    pub fn hold(self) -> Call<'static, Hold> {
        self.job(|press, desktop, deadline| async move {
            let down = Hold::down(&desktop, keys_of(press.for_real_keys()?));
            desktop.with_keyboard("holding a key", None, deadline, down).await
        })
    }

    /// Lets the real keys up, whoever pressed them. It needs [`Policy::Headed`].
    pub fn release(self) -> Call<'static, Outcome> {
        self.force().job(|press, desktop, deadline| async move {
            let keys = keys_of(press.for_real_keys()?);
            let _turn = desktop.take_input("releasing a key", deadline).await?;
            Hold::adopt(&desktop, keys).up().await?;
            Ok(Outcome::sent(Mechanism::PhysicalSynthetic, false))
        })
    }

    fn checked(&self) -> Result<KeyCombo> {
        let combo = self.combo.clone()?;
        if !self.force {
            combo.require_harmless()?;
        }
        Ok(combo)
    }

    fn for_real_keys(&self) -> Result<KeyCombo> {
        match self.window {
            Some(_) => Err(Error::invalid("a held key is down for every window, and takes none")),
            None => self.checked(),
        }
    }

    fn call(self) -> Call<'static, Outcome> {
        self.job(|press, desktop, deadline| async move {
            let combo = press.checked()?;
            desktop.require(Policy::Headless, "press")?;
            let physical = Outcome::sent(Mechanism::PhysicalSynthetic, false);
            let Some(window) = &press.window else {
                let what = "a press that names no window";
                return desktop
                    .with_keyboard(what, None, deadline, desktop.tap(combo))
                    .await
                    .map(|()| physical);
            };
            let window = desktop.one_window(window, deadline).await?;
            let turn = async { Ok(desktop.app_turn(window.app.process).await) };
            let _turn = deadline.ask(&window.app.name, turn).await?;
            if desktop.platform().input.press_in(&window, &combo).await? {
                return Ok(Outcome::sent(Mechanism::WindowInput, false));
            }
            let what = format!("a press in {}", window.app.name);
            desktop.with_keyboard(&what, Some(&window), deadline, desktop.tap(combo)).await?;
            Ok(physical)
        })
    }
}

awaitable!(Press, Outcome);

/// A pending [`Desktop::type_text`].
#[must_use = "nothing is typed until this is awaited"]
pub struct Typing {
    desktop: Desktop,
    text: String,
    window: Option<WindowSelector>,
    timeout: Duration,
}

impl Typing {
    /// Gives this window the focus for as long as the typing takes.
    pub fn window(mut self, window: impl Into<WindowSelector>) -> Self {
        self.window = Some(window.into());
        self
    }

    fn call(self) -> Call<'static, Outcome> {
        self.job(|Self { text, window, .. }, desktop, deadline| async move {
            if text.len() > MAX_TYPED_BYTES {
                let length = text.len();
                return Err(Error::invalid(format!(
                    "the text has {length} bytes, past the limit of {MAX_TYPED_BYTES} for typing"
                ))
                .with_suggestion("Put it on the clipboard and paste it."));
            }
            desktop.require(Policy::Headed, "typing")?;
            if text.is_empty() {
                return Ok(Outcome::unneeded(None));
            }
            let window = match window {
                Some(window) => Some(desktop.one_window(&window, deadline).await?),
                None => None,
            };
            let keys = desktop.platform().input.type_text(&text);
            desktop.with_keyboard("typing", window.as_ref(), deadline, keys).await?;
            Ok(Outcome::sent(Mechanism::PhysicalSynthetic, false))
        })
    }
}

awaitable!(Typing, Outcome);

/// Leaves out the text, which may be a password.
impl fmt::Debug for Typing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Typing").field("window", &self.window).finish_non_exhaustive()
    }
}
