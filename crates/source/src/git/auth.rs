//! The credentials that are offered to a git server.

use git2::{Config, Cred, CredentialType};

use crate::{Settings, Url};

const REFUSED: &str = "the server accepted none of the credentials, or has no such repository";

/// Answers libgit2's requests for credentials. It asks again after each refusal, so each kind is
/// offered once.
pub(super) fn credentials<'a>(
    settings: &'a Settings,
    url: &'a Url,
) -> impl FnMut(&str, Option<&str>, CredentialType) -> Result<Cred, git2::Error> + 'a {
    let mut login = settings.login(url);
    let (mut helper, mut agent) = (login.is_none(), true);
    let mut keys = settings.ssh_keys.iter().filter(|key| key.is_file());
    move |_, user, wanted| {
        let ssh_user = user.unwrap_or("git");
        if wanted.contains(CredentialType::USERNAME) {
            return Cred::username(ssh_user);
        }
        if wanted.contains(CredentialType::SSH_KEY) {
            if std::mem::take(&mut agent) {
                return Cred::ssh_key_from_agent(ssh_user);
            } else if let Some(key) = keys.next() {
                return Cred::ssh_key(ssh_user, None, key, None);
            }
        } else if let Some((user, password)) = login.take() {
            return Cred::userpass_plaintext(&user, &password);
        } else if std::mem::take(&mut helper)
            && let Ok(config) = Config::open_default()
            && let Ok(found) = Cred::credential_helper(&config, &url.request(), user)
        {
            return Ok(found);
        }
        Err(git2::Error::new(git2::ErrorCode::Auth, git2::ErrorClass::Callback, REFUSED))
    }
}
