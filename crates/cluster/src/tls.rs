//! The HTTP agent for one cluster and one client certificate.
//!
//! It follows the kubeconfig's settings for trust and for proxies. Redirects are not followed, and
//! an error status is returned as an answer, since its body says why the server refused.

use std::net::IpAddr;
use std::time::Duration;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use unitsmith_model::{Error, Result};
use ureq::config::Config;
use ureq::http::Uri;
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, Proxy};

use crate::{Access, credentials};

const CONNECT: Duration = Duration::from_secs(10);

/// The agent, and the URL that requests start with.
pub(crate) fn agent(
    access: &Access,
    own: Option<&credentials::Certificate>,
) -> Result<(Agent, String)> {
    let wrong = |key: &str| Error::environment(format!("the kubeconfig's `{key}` cannot be used"));
    let server: Uri = access.server.parse().map_err(|_| wrong("server"))?;
    let host = server.host().ok_or_else(|| wrong("server"))?;
    let roots = match &access.authority {
        Some(pem) => {
            RootCerts::from(certificates(pem).ok_or_else(|| wrong("certificate-authority"))?)
        }
        None => RootCerts::PlatformVerifier,
    };
    let unusable =
        || Error::environment("the client certificate is not X.509 v3, or its key is another's");
    let own = own.map(|pair| client_certificate(pair).ok_or_else(unusable)).transpose()?;
    let tls = TlsConfig::builder()
        .root_certs(roots)
        .client_cert(own)
        .disable_verification(access.insecure);
    let mut config = Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("unitsmith/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_connect(Some(CONNECT));
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    if let Some(url) = &access.proxy {
        // As in Go, the proxy resolves the server's name, which may be known only on its side.
        let url = url.replacen("socks5://", "socks5h://", 1);
        config = config.proxy(Some(Proxy::new(&url).map_err(|_| wrong("proxy-url"))?));
    } else if host == "localhost" || address.is_ok_and(|address| address.is_loopback()) {
        config = config.proxy(None);
    }
    let Some(name) = &access.server_name else {
        return Ok((config.build().new_agent(), access.server.clone()));
    };
    // The agent takes the name to verify from the URL, so the address has to come another way.
    let (url, config) = (access.server.replacen(host, name, 1), config.proxy(None).build());
    Ok((Agent::with_parts(config, DefaultConnector::default(), Fixed(server)), url))
}

#[derive(Debug)]
struct Fixed(Uri);

impl Resolver for Fixed {
    fn resolve(
        &self,
        _: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        DefaultResolver::default().resolve(&self.0, config, timeout)
    }
}

fn chain(pem: &[u8]) -> Option<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_slice_iter(pem)
        .collect::<Result<Vec<_>, _>>()
        .ok()
        .filter(|chain| !chain.is_empty())
}

fn certificates(pem: &[u8]) -> Option<Vec<Certificate<'static>>> {
    Some(chain(pem)?.iter().map(|der| Certificate::from_der(der).to_owned()).collect())
}

fn client_certificate((certificate, key): &credentials::Certificate) -> Option<ClientCert> {
    // The agent would panic on a pair that does not match.
    let provider = rustls::crypto::aws_lc_rs::default_provider();
    let der = PrivateKeyDer::from_pem_slice(key).ok()?;
    rustls::sign::CertifiedKey::from_der(chain(certificate)?, der, &provider).ok()?;
    Some(ClientCert::new_with_certs(&certificates(certificate)?, PrivateKey::from_pem(key).ok()?))
}
