//! Where a cluster is, and who we are to it.
//!
//! An [`Access`] comes from kubeconfig files, merged as kubectl merges them, or from a pod's
//! service account. The caller names the files. A kubeconfig holds credentials, so no error here
//! quotes its lines.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use unitsmith_model::{Error, Result};
use unitsmith_yaml::{Node, Origin, parse};

use crate::credentials::{Plugin, User, read};
use crate::fields::Fields;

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

/// A kubeconfig, or one named entry of it. Its relative paths start in `folder`.
struct Part {
    node: Node,
    folder: PathBuf,
}

impl Access {
    /// Of several files, the first that has a name defines it, as in kubectl.
    pub fn from_kubeconfig(files: &[PathBuf], context: Option<&str>) -> Result<Self> {
        let files = files.iter().map(|file| Part::read(file)).collect::<Result<Vec<_>>>()?;
        let current = files
            .iter()
            .map(|file| file.node.string("current-context"))
            .find(|name| !name.is_empty());
        let name = (context.or(current))
            .ok_or_else(|| Error::environment("the kubeconfig has no current context"))?;
        let context = entry(&files, "context", name)?;
        let cluster = entry(&files, "cluster", context.node.string("cluster"))?;
        let server = cluster.node.string("server").trim_end_matches('/');
        Ok(Self {
            server: if server.contains("://") {
                server.into()
            } else {
                format!("https://{server}")
            },
            authority: cluster.pem("certificate-authority")?,
            insecure: cluster.node.is_true("insecure-skip-tls-verify"),
            server_name: cluster.text("tls-server-name"),
            proxy: cluster.text("proxy-url"),
            user: match context.node.string("user") {
                "" => User::default(),
                name => entry(&files, "user", name)?.user(&cluster)?,
            },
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

fn entry(files: &[Part], kind: &str, name: &str) -> Result<Part> {
    let all = || {
        files.iter().flat_map(|file| {
            file.node.list(&format!("{kind}s")).iter().map(move |named| (file, named))
        })
    };
    let (file, named) = all().find(|(_, named)| named.string("name") == name).ok_or_else(|| {
        Error::environment(format!("the kubeconfig has no {kind} `{name}`"))
            .suggest(name, all().map(|(_, named)| named.string("name")))
    })?;
    Ok(Part { node: named.get(kind).cloned().unwrap_or_default(), folder: file.folder.clone() })
}

impl Part {
    fn read(file: &Path) -> Result<Self> {
        // The position is put into words, so that no report quotes a line of this file.
        let broken = |cause: unitsmith_yaml::Error| {
            Error::environment(format!("the kubeconfig at {} is not valid YAML", cause.pos))
        };
        let documents =
            parse(&read(file)?, &Origin::local(file.to_string_lossy())).map_err(broken)?;
        let folder = std::path::absolute(file).unwrap_or_default().parent().map(PathBuf::from);
        Ok(Self {
            node: documents.into_iter().next().unwrap_or_default(),
            folder: folder.unwrap_or_default(),
        })
    }

    fn text(&self, key: &str) -> Option<String> {
        Some(self.node.string(key)).filter(|text| !text.is_empty()).map(String::from)
    }

    /// What is in `KEY-data`, or in the file that `KEY` names.
    fn pem(&self, key: &str) -> Result<Option<Vec<u8>>> {
        let Some(data) = self.text(&format!("{key}-data")) else {
            return self.text(key).map(|path| read(&self.folder.join(path))).transpose();
        };
        let decoded = BASE64_STANDARD.decode(data.split_whitespace().collect::<String>());
        decoded
            .map(Some)
            .map_err(|_| Error::environment(format!("the kubeconfig's `{key}-data` is not base64")))
    }

    fn user(&self, cluster: &Part) -> Result<User> {
        if let Some(key) =
            ["auth-provider", "username"].into_iter().find(|key| self.node.field(key).is_some())
        {
            return Err(Error::environment(format!("the kubeconfig's `{key}` is not supported"))
                .hint("use a token, a client certificate or an `exec` plugin"));
        }
        let groups = self.node.list("as-groups").iter().filter_map(Node::text);
        let impersonation = [("impersonate-user", "as"), ("impersonate-uid", "as-uid")]
            .into_iter()
            .filter_map(|(header, key)| Some((header, self.text(key)?)))
            .chain(groups.map(|group| ("impersonate-group", group.into())));
        let plugin = |exec: &Node| {
            let authority =
                cluster.pem("certificate-authority")?.map(|pem| BASE64_STANDARD.encode(pem));
            let mut told = cluster.node.clone();
            authority
                .into_iter()
                .for_each(|encoded| told.set("certificate-authority-data", encoded));
            Ok::<_, Error>(Plugin {
                exec: exec.clone(),
                folder: self.folder.clone(),
                cluster: told,
            })
        };
        Ok(User {
            token: self.text("token"),
            token_file: self.text("tokenFile").map(|path| self.folder.join(path)),
            certificate: self.pem("client-certificate")?.zip(self.pem("client-key")?),
            plugin: self.node.field("exec").map(plugin).transpose()?,
            impersonation: impersonation.collect(),
        })
    }
}
