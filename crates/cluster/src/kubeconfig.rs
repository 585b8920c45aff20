//! Where a cluster is, and who we are to it.
//!
//! An [`Access`] comes from kubeconfig files, merged as kubectl merges them, or from a pod's
//! service account. The caller names the files. A kubeconfig holds credentials, so no error here
//! quotes its lines.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use unitsmith_model::typed::{self, Raw, Spanned};
use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Origin, parse};

use crate::credentials::{Exec, Plugin, User, read};

/// It holds credentials, so it has no `Debug`.
#[derive(Clone, Default)]
pub struct Access {
    pub(crate) server: String,
    /// As PEM. Without it, the system's authorities are trusted.
    pub(crate) authority: Option<Vec<u8>>,
    pub(crate) insecure: bool,
    pub(crate) server_name: Option<String>,
    pub(crate) proxy: Option<String>,
    pub(crate) user: User,
}

/// One file. An entry is read only when it is chosen, so a broken one stops no other context.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", expecting = "the file")]
struct Kubeconfig {
    current_context: Option<String>,
    contexts: Vec<Raw>,
    clusters: Vec<Raw>,
    users: Vec<Raw>,
    /// Where its relative paths start.
    #[serde(skip)]
    folder: PathBuf,
}

#[derive(Deserialize)]
#[serde(expecting = "a context")]
struct Context {
    cluster: Option<String>,
    user: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", expecting = "a cluster")]
struct Cluster {
    server: Option<String>,
    certificate_authority: Option<String>,
    certificate_authority_data: Option<String>,
    /// Only a real boolean turns the check off, and no text that looks like one.
    insecure_skip_tls_verify: Raw,
    tls_server_name: Option<String>,
    proxy_url: Option<String>,
}

/// A `user`, which client-go calls an `AuthInfo`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", expecting = "a user")]
struct AuthInfo {
    token: Option<String>,
    #[serde(rename = "tokenFile")]
    token_file: Option<String>,
    client_certificate: Option<String>,
    client_certificate_data: Option<String>,
    client_key: Option<String>,
    client_key_data: Option<String>,
    exec: Option<Exec>,
    auth_provider: Option<AuthProvider>,
    username: Option<String>,
    #[serde(rename = "as")]
    as_user: Option<String>,
    as_uid: Option<String>,
    as_groups: Vec<String>,
}

#[derive(Deserialize)]
#[serde(expecting = "`auth-provider`")]
struct AuthProvider {
    name: Option<String>,
    config: Option<OidcConfig>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", expecting = "`config`")]
struct OidcConfig {
    id_token: Option<String>,
}

impl Access {
    /// Of several files, the first that has a name defines it, as in kubectl.
    pub fn from_kubeconfig(files: &[PathBuf], context: Option<&str>) -> Result<Self> {
        let files = files.iter().map(|file| Kubeconfig::read(file)).collect::<Result<Vec<_>>>()?;
        let current = files.iter().find_map(|file| given(&file.current_context));
        let name = (context.or(current.as_deref()))
            .ok_or_else(|| Error::environment("the kubeconfig has no current context"))?;
        let (context, _) = entry::<Context>(&files, |file| &file.contexts, "context", name)?;
        let name = context.cluster.unwrap_or_default();
        let (Spanned { value: cluster, node: mut cluster_info }, folder) =
            entry::<Spanned<Cluster>>(&files, |file| &file.clusters, "cluster", &name)?;
        let authority = pem(
            "certificate-authority",
            &cluster.certificate_authority_data,
            &cluster.certificate_authority,
            folder,
        )?;
        if let Some(pem) = &authority {
            cluster_info.set("certificate-authority-data", BASE64_STANDARD.encode(pem));
        }
        let user = match given(&context.user) {
            None => User::default(),
            Some(name) => {
                let (user, folder) = entry::<AuthInfo>(&files, |file| &file.users, "user", &name)?;
                user.resolve(folder, cluster_info)?
            }
        };
        let server = cluster.server.as_deref().unwrap_or_default().trim_end_matches('/');
        Ok(Self {
            server: if server.contains("://") {
                server.into()
            } else {
                format!("https://{server}")
            },
            authority,
            insecure: cluster.insecure_skip_tls_verify.0.as_bool() == Some(true),
            server_name: given(&cluster.tls_server_name),
            proxy: given(&cluster.proxy_url),
            user,
        })
    }

    /// From inside a pod. `folder` holds its service account's `token` and `ca.crt`.
    pub fn in_cluster(host: &str, port: &str, folder: &Path) -> Result<Self> {
        let host = if host.contains(':') { format!("[{host}]") } else { host.into() };
        Ok(Self {
            server: format!("https://{host}:{port}"),
            authority: Some(read(&folder.join("ca.crt"))?),
            user: User { token_file: Some(folder.join("token")), ..User::default() },
            ..Self::default()
        })
    }
}

impl Kubeconfig {
    fn read(file: &Path) -> Result<Self> {
        // The position is put into words, so that no report quotes a line of this file.
        let broken = |cause: unitsmith_yaml::Error| {
            Error::environment(format!("the kubeconfig at {} is not valid YAML", cause.pos))
        };
        let documents =
            parse(&read(file)?, &Origin::local(file.to_string_lossy())).map_err(broken)?;
        let folder = std::path::absolute(file).unwrap_or_default().parent().map(PathBuf::from);
        let config = deserialize(&documents.into_iter().next().unwrap_or_default(), "kubeconfig")?;
        Ok(Self { folder: folder.unwrap_or_default(), ..config })
    }
}

/// [`typed::read`], with the position of an error put into words.
fn deserialize<T: DeserializeOwned>(node: &Node, key: &str) -> Result<T> {
    typed::read(node, key).map_err(|error| Error::environment(format!("the kubeconfig at {error}")))
}

/// The first `kind` of this `name` in the files' lists, and the folder of its file.
fn entry<'a, T: DeserializeOwned>(
    files: &'a [Kubeconfig],
    list: fn(&Kubeconfig) -> &[Raw],
    kind: &str,
    name: &str,
) -> Result<(T, &'a Path)> {
    let all = || {
        let entries =
            files.iter().flat_map(|file| list(file).iter().map(move |raw| (file, &raw.0)));
        entries.map(|(file, node)| {
            (node.get("name").and_then(Node::text).unwrap_or_default(), node, file)
        })
    };
    let (_, node, file) = all().find(|(known, ..)| *known == name).ok_or_else(|| {
        Error::environment(format!("the kubeconfig has no {kind} `{name}`"))
            .suggest(name, all().map(|(known, ..)| known))
    })?;
    Ok((deserialize(&node.get(kind).cloned().unwrap_or_default(), kind)?, &file.folder))
}

/// client-go does not tell empty text from a key that is left out.
fn given(text: &Option<String>) -> Option<String> {
    text.clone().filter(|text| !text.is_empty())
}

/// The `data` of `KEY-data`, or else what is in the file at the `path` of `KEY`.
fn pem(
    key: &str,
    data: &Option<String>,
    path: &Option<String>,
    folder: &Path,
) -> Result<Option<Vec<u8>>> {
    let Some(data) = given(data) else {
        return given(path).map(|path| read(&folder.join(path))).transpose();
    };
    let decoded = BASE64_STANDARD.decode(data.split_whitespace().collect::<String>());
    decoded
        .map(Some)
        .map_err(|_| Error::environment(format!("the kubeconfig's `{key}-data` is not base64")))
}

impl AuthInfo {
    /// `cluster` is what an `exec` plugin may ask to be told.
    fn resolve(self, folder: &Path, cluster: Node) -> Result<User> {
        let unsupported = |key: &str| {
            Error::environment(format!("the kubeconfig's `{key}` is not supported"))
                .hint("use a token, a client certificate or an `exec` plugin")
        };
        let id_token = self
            .auth_provider
            .map(|provider| provider.id_token().ok_or_else(|| unsupported("auth-provider")))
            .transpose()?;
        if self.username.is_some() {
            return Err(unsupported("username"));
        }
        let groups = self.as_groups.into_iter().map(|group| ("impersonate-group", group));
        let impersonation =
            [("impersonate-user", &self.as_user), ("impersonate-uid", &self.as_uid)]
                .into_iter()
                .filter_map(|(header, value)| Some((header, given(value)?)))
                .chain(groups);
        let certificate = pem(
            "client-certificate",
            &self.client_certificate_data,
            &self.client_certificate,
            folder,
        )?;
        let key = pem("client-key", &self.client_key_data, &self.client_key, folder)?;
        Ok(User {
            token: given(&self.token).or(id_token),
            token_file: given(&self.token_file).map(|path| folder.join(path)),
            certificate: certificate.zip(key),
            plugin: self.exec.map(|exec| Plugin { exec, folder: folder.into(), cluster }),
            impersonation: impersonation.collect(),
        })
    }
}

impl AuthProvider {
    /// The token that kubectl has stored for the `oidc` provider. It is not renewed here: an issuer
    /// may accept a refresh token only once, and the next would have to be written to the kubeconfig.
    fn id_token(self) -> Option<String> {
        given(&self.config.filter(|_| self.name.as_deref() == Some("oidc"))?.id_token)
    }
}
