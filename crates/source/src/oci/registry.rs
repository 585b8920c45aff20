//! The distribution API of one repository: manifests, blobs and tags. Its login goes only to the
//! registry's own origin, since blobs are often served from elsewhere.

use std::sync::{Mutex, OnceLock};

use serde_json::{Value as Json, json};
use unitsmith_model::{Digest, Error, Result};

use super::reference::check_tag;
use super::{Reference, auth, docker};
use crate::http::{Request, Response};
use crate::retry::{Failure, retry};
use crate::{Fetcher, Url};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const MANIFESTS: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.oci.image.index.v1+json, application/vnd.docker.distribution.manifest.v2+json, \
    application/vnd.docker.distribution.manifest.list.v2+json";
const MAX_PAGES: usize = 1000;

/// An image manifest, by the bytes that its digest is of.
#[derive(Debug, Clone)]
pub struct Manifest(Vec<u8>);

impl Manifest {
    /// Each part is as [`Registry::push_blob`] describes it.
    pub fn new(config: Json, layers: Vec<Json>, annotations: Json) -> Self {
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "config": config,
            "layers": layers,
            "annotations": annotations,
        });
        Self(manifest.to_string().into())
    }

    /// The digest of its exact bytes, by which a registry names it.
    pub fn digest(&self) -> Digest {
        Digest::of(&self.0)
    }

    fn json(&self) -> Json {
        serde_json::from_slice(&self.0).unwrap_or_default()
    }

    pub(crate) fn is_of(&self, config: &str) -> bool {
        self.json()["config"]["mediaType"] == config
    }

    /// Those whose media type `fits`.
    pub fn layers(&self, fits: impl Fn(&str) -> bool) -> Vec<Digest> {
        let json = self.json();
        let layers = json["layers"].as_array().into_iter().flatten();
        let fitting = layers.filter(|layer| layer["mediaType"].as_str().is_some_and(&fits));
        fitting.filter_map(|layer| layer["digest"].as_str()?.parse().ok()).collect()
    }

    /// The digest of the first layer whose media type `fits`.
    pub fn layer(&self, fits: impl Fn(&str) -> bool) -> Option<Digest> {
        self.layers(fits).first().copied()
    }
}

/// One repository of a registry.
pub struct Registry {
    fetcher: Fetcher,
    /// Its `oci://` address, after mirrors.
    repository: Url,
    api: Url,
    scope: String,
    login: OnceLock<Result<Option<(String, String)>>>,
    authorization: Mutex<Option<String>>,
}

impl Fetcher {
    /// For reading a published artifact, through the mirrors.
    pub fn registry(&self, reference: &Reference) -> Result<Registry> {
        let settings = self.settings();
        settings.permit(&reference.repository)?;
        let route = settings.mirrors.apply(&reference.repository)?;
        // A mirror on disk holds the sources of a build, and no published artifacts.
        let route = if route.local_path().is_some() { &reference.repository } else { &route };
        Registry::new(self, route, settings.plain_http, "pull")
    }

    /// For reading what a cluster would. No mirror applies.
    pub fn registry_to_look(&self, reference: &Reference) -> Result<Registry> {
        Registry::new(self, &reference.repository, self.settings().plain_http, "pull")
    }

    /// For writing. No mirror applies.
    pub fn registry_to_push(&self, reference: &Reference) -> Result<Registry> {
        self.settings().require_network(&reference.repository)?;
        Registry::new(self, &reference.repository, self.settings().plain_http, "pull,push")
    }
}

impl Registry {
    pub(super) fn new(
        fetcher: &Fetcher,
        repository: &Url,
        plain: bool,
        actions: &str,
    ) -> Result<Self> {
        let (host, path) = (repository.host(), repository.path());
        let plain = plain || fetcher.settings().plain_hosts.iter().any(|plain| plain == host);
        let (host, path) = match docker::is_hub(host) {
            true if !path.contains('/') => ("registry-1.docker.io", format!("library/{path}")),
            true => ("registry-1.docker.io", path.into()),
            false => (host, path.into()),
        };
        Ok(Self {
            fetcher: fetcher.clone(),
            repository: repository.clone(),
            api: format!("http{}://{host}/v2/{path}/", if plain { "" } else { "s" }).parse()?,
            scope: format!("repository:{path}:{actions}"),
            login: OnceLock::new(),
            authorization: Mutex::default(),
        })
    }

    /// `HOST/REPOSITORY`, as other tools name it.
    pub fn name(&self) -> String {
        format!("{}/{}", self.repository.host(), self.repository.path())
    }

    /// Whether the registry is reached over HTTP without TLS.
    pub fn is_plain(&self) -> bool {
        self.api.scheme() == "http"
    }

    /// The user and password for this registry, if any are known.
    pub fn login(&self) -> Result<Option<(String, String)>> {
        let (settings, host) = (self.fetcher.settings(), self.repository.host());
        let find = || {
            let given = self.repository.login().or_else(|| settings.login(&self.api));
            match (
                given.or(settings.login(&format!("https://{host}").parse()?)),
                &settings.docker_config,
            ) {
                (None, Some(config)) => docker::login(config, host),
                (given, _) => Ok(given),
            }
        };
        self.login.get_or_init(find).clone()
    }

    /// Returns a success, or a 404.
    fn send(&self, request: &Request) -> Result<Response, Failure> {
        self.fetcher.settings().require_network(&self.repository)?;
        let agent = self.fetcher.agent()?;
        let attempt = |header: Option<String>| {
            request.send(agent, |url| header.clone().filter(|_| url.shares_origin(&self.api)))
        };
        let known = self.authorization.lock().unwrap().clone();
        let mut response = attempt(known)?;
        if response.status == 401
            && response.url.shares_origin(&self.api)
            && let Some(header) =
                auth::answer(agent, &response, self.login()?.as_ref(), &self.scope)?
        {
            *self.authorization.lock().unwrap() = Some(header.clone());
            response = attempt(Some(header))?;
        }
        if response.status.is_success() || response.status == 404 {
            return Ok(response);
        }
        Err(self.refusal(&response)?.into())
    }

    fn refusal(&self, response: &Response) -> Result<Error> {
        let host = self.repository.host();
        let hint =
            format!("log in with `docker login {host}`, or name it in UNITSMITH_CREDENTIALS");
        Ok(match (response.status.as_u16(), self.login()?) {
            (401 | 403, None) => Error::environment(format!("{host} wants a login")).hint(hint),
            (401 | 403, Some(_)) => Error::environment(format!(
                "{host} refused the credentials, or they do not allow this ({})",
                response.status
            ))
            .hint(hint),
            _ => {
                let json = response.json();
                let is_code = |code: &&str| {
                    code.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
                };
                let code = json["errors"][0]["code"].as_str().filter(is_code).unwrap_or_default();
                Error::environment(format!("{} {code}", response.refusal()).trim_end())
            }
        })
    }

    fn get(&self, url: Url) -> Result<Option<Response>> {
        let request = Request::new("GET", url).accepting(MANIFESTS);
        Ok(Some(retry(self.fetcher.settings(), || self.send(&request))?)
            .filter(|response| response.status != 404))
    }

    /// The manifest that a reference names now; or, offline, the one that it named last.
    pub fn manifest(&self, reference: &Reference) -> Result<Option<Manifest>> {
        let (cache, version) = (self.fetcher.cache(), reference.version());
        let note = Digest::of_parts(["latest manifest", &self.name(), &version]);
        if self.fetcher.settings().offline
            && let Some(bytes) = cache.recall(&note).and_then(|digest| cache.get(&digest))
        {
            return Ok(Some(Manifest(bytes)));
        }
        let Some(response) = self.get(self.api.join(&format!("./manifests/{version}"))?)? else {
            return Ok(None);
        };
        let manifest = Manifest(response.body);
        if reference.digest.is_some_and(|digest| digest != manifest.digest()) {
            return Err(Error::environment("the registry sent a manifest with another digest"));
        }
        cache.remember(&note, &cache.put(&manifest.0)?)?;
        Ok(Some(manifest))
    }

    /// Whether the registry has the manifest. Unlike a download, asking counts against no quota of pulls.
    pub fn has(&self, reference: &Reference) -> Result<bool> {
        let url = self.api.join(&format!("./manifests/{}", reference.version()))?;
        let request = Request::new("HEAD", url).accepting(MANIFESTS);
        Ok(retry(self.fetcher.settings(), || self.send(&request))?.status != 404)
    }

    /// From the cache if it is there.
    pub fn blob(&self, digest: &Digest) -> Result<Vec<u8>> {
        if let Some(bytes) = self.fetcher.cache().get(digest) {
            return Ok(bytes);
        }
        let bytes = self.download(digest)?;
        self.fetcher.cache().put(&bytes)?;
        Ok(bytes)
    }

    /// From the registry, whatever the cache has.
    pub fn download(&self, digest: &Digest) -> Result<Vec<u8>> {
        let url = self.api.join(&format!("./blobs/{digest}"))?;
        let response = self.fetcher.settings().reporting(&self.name(), || self.get(url))?;
        response
            .map(|response| response.body)
            .filter(|bytes| Digest::of(bytes) == *digest)
            .ok_or_else(|| {
                Error::environment(format!("the registry has lost or damaged the layer {digest}"))
            })
    }

    pub(super) fn tags(&self) -> Result<Vec<String>> {
        self.tags_if_any()?.ok_or_else(|| Error::input("there is no such repository"))
    }

    /// None if there is no such repository.
    pub fn tags_if_any(&self) -> Result<Option<Vec<String>>> {
        let (mut tags, mut next) = (Vec::new(), Some(self.api.join("tags/list")?));
        for _ in 0..MAX_PAGES {
            let Some(url) = next else { return Ok(Some(tags)) };
            let Some(page) = self.get(url)? else {
                return match tags.is_empty() {
                    true => Ok(None),
                    false => Err(Error::environment("the registry's list of tags breaks off")),
                };
            };
            let json = page.json();
            let listed = json["tags"].as_array().into_iter().flatten();
            tags.extend(listed.filter_map(Json::as_str).map(String::from));
            next = page.next_page()?;
        }
        Err(Error::environment(format!("the registry lists more than {MAX_PAGES} pages of tags")))
    }

    /// Sends `content` unless the registry has it, and returns its descriptor.
    pub fn push_blob(&self, media_type: &str, content: &[u8]) -> Result<Json> {
        let digest = Digest::of(content).to_string();
        retry(self.fetcher.settings(), || {
            let known =
                self.send(&Request::new("HEAD", self.api.join(&format!("./blobs/{digest}"))?))?;
            if known.status.is_success() {
                return Ok(known);
            }
            let started = self.change(&Request::new("POST", self.api.join("blobs/uploads/")?))?;
            let location = started.header("location").ok_or_else(|| started.refusal())?;
            let url = started.url.redirect(location)?.with_parameter("digest", &digest);
            self.change(&Request::new("PUT", url).carrying("application/octet-stream", content))
        })?;
        Ok(json!({"mediaType": media_type, "size": content.len(), "digest": digest}))
    }

    /// Without a `tag`, it can be reached only by its digest.
    pub fn push_manifest(&self, manifest: &Manifest, tag: Option<&str>) -> Result<()> {
        let (digest, json) = (manifest.digest().to_string(), manifest.json());
        let url =
            self.api.join(&format!("./manifests/{}", tag.map_or(Ok(&*digest), check_tag)?))?;
        let request = Request::new("PUT", url)
            .carrying(json["mediaType"].as_str().unwrap_or(MANIFEST), &manifest.0);
        retry(self.fetcher.settings(), || self.change(&request)).map(drop)
    }

    /// Copies a manifest of another repository, with all that it names, and keeps its digest.
    pub fn copy(&self, from: &Registry, manifest: &Manifest, tag: Option<&str>) -> Result<()> {
        let config = manifest.json()["config"]["digest"].as_str().map(str::parse).transpose()?;
        for digest in config.into_iter().chain(manifest.layers(|_| true)) {
            self.push_blob("", &from.blob(&digest)?)?;
        }
        self.push_manifest(manifest, tag)
    }

    fn change(&self, request: &Request) -> Result<Response, Failure> {
        let response = self.send(request)?;
        if response.status == 404 { Err(self.refusal(&response)?.into()) } else { Ok(response) }
    }
}
