//! Private keys, in the PEM forms that Sprig writes: PKCS #1 for RSA, SEC 1 for ECDSA, and PKCS #8
//! for Ed25519.

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::signature::{self, EcdsaKeyPair, Ed25519KeyPair};
use rcgen::{KeyPair, RsaKeySize};

use super::encodings::to_base64;
use crate::error::{Error, Result};

fn pem(label: &str, der: &[u8]) -> String {
    let digits = to_base64(der);
    let lines: Vec<_> = digits.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n"))
}

/// A new RSA key of the size that Sprig gives certificates.
pub(super) fn for_certificate() -> Option<KeyPair> {
    KeyPair::generate_rsa_for(&rcgen::PKCS_RSA_SHA256, RsaKeySize::_2048).ok()
}

/// The text of a new key of `kind`, or `None` for a kind that Sprig does not know.
pub(super) fn generate(kind: &str) -> Result<Option<String>> {
    let key = match kind {
        "" | "rsa" => KeyPair::generate_rsa_for(&rcgen::PKCS_RSA_SHA256, RsaKeySize::_4096),
        "ecdsa" => KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256),
        "ed25519" => KeyPair::generate_for(&rcgen::PKCS_ED25519),
        "dsa" => return Err(Error::unsupported("DSA keys")),
        _ => return Ok(None),
    };
    let text = key.ok().as_ref().and_then(write);
    text.map(Some).ok_or_else(|| Error::template("the key could not be made"))
}

pub(super) fn read(text: &str) -> Result<KeyPair> {
    KeyPair::from_pem(text).map_err(|_| match text.contains("PRIVATE KEY-----") {
        true => {
            Error::unsupported("this kind of key; it reads RSA from 2048 bits, ECDSA and Ed25519")
        }
        false => Error::template("the text is no private key in PEM"),
    })
}

pub(super) fn write(key: &KeyPair) -> Option<String> {
    let der = key.serialized_der();
    if key.algorithm() == &rcgen::PKCS_ED25519 {
        let first_version = Ed25519KeyPair::from_pkcs8(der).ok()?.to_pkcs8v1().ok()?;
        return Some(pem("PRIVATE KEY", first_version.as_ref()));
    }
    let curves = [
        &signature::ECDSA_P256_SHA256_ASN1_SIGNING,
        &signature::ECDSA_P384_SHA384_ASN1_SIGNING,
        &signature::ECDSA_P521_SHA512_ASN1_SIGNING,
    ];
    if let Some(pair) =
        curves.iter().find_map(|curve| EcdsaKeyPair::from_private_key_der(curve, der).ok())
    {
        return Some(pem("EC PRIVATE KEY", pair.private_key().as_der().ok()?.as_ref()));
    }
    // PKCS #8 puts a header of fixed length before the PKCS #1 form, in which a number comes next.
    const HEADER: usize = 26;
    let is_wrapped = der.get(7) == Some(&0x30);
    Some(pem("RSA PRIVATE KEY", der.get(if is_wrapped { HEADER } else { 0 }..)?))
}
