//! X.509 certificates, with the fields that Sprig gives them.
//!
//! An RSA key takes longer to make than most charts take to render, and many charts ask for one
//! that they then do not print. So the arguments are checked at once, and the key waits until read.

use std::net::IpAddr;
use std::time::Duration;

use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    Issuer, KeyPair, KeyUsagePurpose, SanType, SerialNumber,
};

use super::encodings::from_base64;
use super::env::Env;
use super::function::{Function, deriving};
use super::keys;
use super::random::{self, random};
use crate::error::{Error, Result};
use crate::value::{Field, Object, Taint, Value};

/// The Go type of a certificate with its key.
const TYPE_NAME: &str = "sprig.certificate";

pub(super) const FUNCTIONS: &[Function] = &[
    deriving("genPrivateKey", "s", |_, args| {
        let kind = args[0].str();
        Ok(keys::generate(&kind)?.map_or_else(|| format!("Unknown type {kind}").into(), random))
    }),
    deriving("genCA", "si", |env, args| issue(authority(env, args)?, None, None)),
    deriving("genCAWithKey", "sis", |env, args| issue(authority(env, args)?, None, args.last())),
    deriving("genSelfSignedCert", "slli", |env, args| issue(leaf(env, args)?, None, None)),
    deriving("genSelfSignedCertWithKey", "sllis", |env, args| {
        issue(leaf(env, args)?, None, args.last())
    }),
    deriving("genSignedCert", "sllic", |env, args| issue(leaf(env, args)?, args.get(4), None)),
    deriving("genSignedCertWithKey", "sllics", |env, args| {
        issue(leaf(env, args)?, args.get(4), args.last())
    }),
    deriving("buildCustomCert", "ss", |_, args| {
        let decoded = |text: &Value| from_base64(text.text()).map(Value::from);
        let (certificate, key) = decoded(&args[0])
            .zip(decoded(&args[1]))
            .ok_or_else(|| Error::template("it takes base 64"))?;
        let issuer = Issuer::from_ca_cert_pem(&certificate.str(), keys::read(&key.str())?);
        issuer.map_err(|_| Error::template("the text is no certificate in PEM"))?;
        Ok(Value::record(TYPE_NAME, || fields(certificate, key)))
    }),
];

fn fields(certificate: Value, key: Value) -> Vec<Field> {
    [("Cert", certificate), ("Key", key)]
        .map(|(name, value)| Field { name, json_name: name, value })
        .into()
}

fn parameters(env: &Env, name: &Value, days: i64) -> Result<CertificateParams> {
    let mut parameters = CertificateParams::default();
    parameters.distinguished_name = DistinguishedName::new();
    parameters.distinguished_name.push(DnType::CommonName, name.str());
    parameters.serial_number = Some(SerialNumber::from_slice(&random::bytes(16)?));
    let at = |seconds: i64| {
        rcgen::date_time_ymd(1970, 1, 1) + Duration::from_secs(seconds.max(0) as u64)
    };
    // A Go duration holds 292 years, and wraps around after that.
    let lifetime = days.wrapping_mul(86_400_000_000_000) / 1_000_000_000;
    let now = env.now.timestamp().as_second().min(200_000_000_000);
    (parameters.not_before, parameters.not_after) = (at(now), at(now + lifetime));
    parameters.key_usages =
        vec![KeyUsagePurpose::KeyEncipherment, KeyUsagePurpose::DigitalSignature];
    parameters.extended_key_usages =
        vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
    parameters.is_ca = IsCa::ExplicitNoCa;
    Ok(parameters)
}

fn authority(env: &Env, args: &[Value]) -> Result<CertificateParams> {
    let mut parameters = parameters(env, &args[0], args[1].integer())?;
    parameters.key_usages.push(KeyUsagePurpose::KeyCertSign);
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    Ok(parameters)
}

fn leaf(env: &Env, args: &[Value]) -> Result<CertificateParams> {
    let mut parameters = parameters(env, &args[0], args[3].integer())?;
    for name in args[2].items().unwrap_or_default().iter() {
        let name = name.as_text().and_then(|name| name.lossy().into_owned().try_into().ok());
        let name = name.ok_or_else(|| Error::template("a DNS name is no ASCII string"))?;
        parameters.subject_alt_names.push(SanType::DnsName(name));
    }
    for address in args[1].items().unwrap_or_default().iter() {
        let address = address
            .str()
            .parse::<IpAddr>()
            .map_err(|_| Error::template("an IP address is malformed"))?;
        parameters.subject_alt_names.push(SanType::IpAddress(address.to_canonical()));
    }
    Ok(parameters)
}

fn issue(
    parameters: CertificateParams,
    signer: Option<&Value>,
    key: Option<&Value>,
) -> Result<Value> {
    let given = key.map(|key| keys::read(&key.str())).transpose()?;
    let signer = signer.cloned();
    let make = move || sign(parameters, signer.as_ref(), given).unwrap_or_default();
    Ok(Value::record(TYPE_NAME, make).tainted(Taint::RANDOM))
}

fn sign(
    mut parameters: CertificateParams,
    signer: Option<&Value>,
    key: Option<KeyPair>,
) -> Option<Vec<Field>> {
    let own_key = || key.or_else(keys::for_certificate);
    let (certificate, key) = match signer.and_then(Value::as_object) {
        Some(Object::Record(signer)) => {
            // The signer's key may not be made yet either, and the two need not wait for each other.
            let key = std::thread::scope(|scope| {
                let key = scope.spawn(own_key);
                signer.field(b"Key");
                key.join().ok()?
            })?;
            let signing_key = keys::read(&signer.field(b"Key")?.str()).ok()?;
            let issuer =
                Issuer::from_ca_cert_pem(&signer.field(b"Cert")?.str(), signing_key).ok()?;
            parameters.use_authority_key_identifier_extension = true;
            (parameters.signed_by(&key, &issuer).ok()?, key)
        }
        _ => own_key().and_then(|key| Some((parameters.self_signed(&key).ok()?, key)))?,
    };
    Some(fields(random(certificate.pem()), random(keys::write(&key)?)))
}
