//! Digests, password hashes and AES.

use aws_lc_rs::cipher::{
    AES_256, DecryptingKey, DecryptionContext, PaddedBlockEncryptingKey, UnboundCipherKey,
};
use aws_lc_rs::{digest, hmac};
use sha2::{Digest, Sha256, Sha512};

use super::encodings::{from_base64, to_base64};
use super::function::{Function, deriving};
use super::random::{self, random};
use crate::error::{Error, Result};
use crate::value::{Buffer, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    deriving("sha1sum", "s", |_, args| {
        Ok(hex::encode(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, args[0].text())).into())
    }),
    deriving("sha256sum", "s", |_, args| Ok(hex::encode(Sha256::digest(args[0].text())).into())),
    deriving("sha512sum", "s", |_, args| Ok(hex::encode(Sha512::digest(args[0].text())).into())),
    deriving("adler32sum", "s", |_, args| {
        Ok(adler2::adler32_slice(args[0].text()).to_string().into())
    }),
    deriving("bcrypt", "s", |_, args| bcrypt(args[0].text())),
    deriving("htpasswd", "ss", |_, args| {
        let mut out = Buffer::default();
        if args[0].text().contains(&b':') {
            out.push("invalid username: ");
            out.push_string(&args[0]);
        } else {
            out.push_string(&args[0]);
            out.push(":");
            out.push_string(&bcrypt(args[1].text())?);
        }
        Ok(out.finish())
    }),
    deriving("encryptAES", "ss", |_, args| match args[1].text() {
        [] => Ok("".into()),
        plain => {
            encrypt(args[0].text(), plain).map(random).ok_or_else(|| Error::template("AES failed"))
        }
    }),
    deriving("decryptAES", "ss", |_, args| match args[1].text() {
        [] => Ok("".into()),
        sealed => decrypt(args[0].text(), sealed)
            .ok_or_else(|| Error::template("the text does not decrypt")),
    }),
    deriving("derivePassword", "ussss", |_, args| {
        derive_password(args).ok_or_else(|| Error::template("scrypt failed"))
    }),
];

fn bcrypt(password: &[u8]) -> Result<Value> {
    if password.len() > 72 {
        // Sprig returns Go's complaint in place of the hash.
        return Ok(
            "failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes".into(),
        );
    }
    let salt = random::bytes(16)?.try_into().unwrap_or_default();
    let hash =
        bcrypt::hash_with_salt(password, 10, salt).map_err(|_| Error::template("bcrypt failed"))?;
    Ok(random(hash.format_for_version(bcrypt::Version::TwoA)))
}

/// Sprig uses the password itself as the key, cut or filled with zeros.
fn aes_key(password: &[u8]) -> Option<UnboundCipherKey> {
    let mut key = password.to_vec();
    key.resize(32, 0);
    UnboundCipherKey::new(&AES_256, &key).ok()
}

fn encrypt(password: &[u8], plain: &[u8]) -> Option<String> {
    let mut sealed = plain.to_vec();
    let context =
        PaddedBlockEncryptingKey::cbc_pkcs7(aes_key(password)?).ok()?.encrypt(&mut sealed).ok()?;
    Some(to_base64(&[(&context).try_into().ok()?, &sealed[..]].concat()))
}

/// Sprig trusts the last byte to give the length of the padding.
fn decrypt(password: &[u8], sealed: &[u8]) -> Option<Value> {
    let mut sealed = from_base64(sealed)?;
    let (start, body) = sealed.split_first_chunk_mut::<16>()?;
    let context = DecryptionContext::Iv128((*start).into());
    let plain = DecryptingKey::cbc(aes_key(password)?).ok()?.decrypt(body, context).ok()?;
    Some(Value::bytes(&plain[..plain.len().checked_sub((*plain.last()?).into())?]))
}

/// The Master Password algorithm. A shape gives the class of each character.
fn derive_password(args: &[Value]) -> Option<Value> {
    let shapes = match args[1].text() {
        b"maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
        b"long" => {
            "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv \
             CvccCvcvCvcvno CvcvnoCvccCvcv CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc \
             CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv CvccCvccnoCvcv CvccCvccCvcvno \
             CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc \
             CvccCvcvCvccno"
        }
        b"medium" => "CvcnoCvc CvcCvcno",
        b"short" => "Cvcn",
        b"basic" => "aaanaaan aannaaan aaannaaa",
        b"pin" => "nnnn",
        _ => return Some(format!("cannot find password template {}", args[1].str()).into()),
    };
    let scoped = |name: &[u8]| {
        [b"com.lyndir.masterpassword", &(name.len() as u32).to_be_bytes()[..], name].concat()
    };
    let mut key = [0; 64];
    scrypt::scrypt(
        args[2].text(),
        &scoped(args[3].text()),
        &scrypt::Params::new(15, 8, 2).ok()?,
        &mut key,
    )
    .ok()?;
    let site = [scoped(args[4].text()), (args[0].integer() as u32).to_be_bytes().into()].concat();
    let seed = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), &site);
    let (choice, picks) = seed.as_ref().split_first()?;
    let shapes: Vec<_> = shapes.split(' ').collect();
    let character = |(class, pick): (char, &u8)| {
        let members: &[u8] = match class {
            'C' => b"BCDFGHJKLMNPQRSTVWXYZ",
            'v' => b"aeiou",
            'c' => b"bcdfghjklmnpqrstvwxyz",
            'a' => b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz",
            'n' => b"0123456789",
            'o' => b"@&%?,=[]_:-+*$#!'^~;()/.",
            _ => b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()",
        };
        members[usize::from(*pick) % members.len()]
    };
    Some(
        shapes[usize::from(*choice) % shapes.len()]
            .chars()
            .zip(picks)
            .map(character)
            .collect::<Vec<_>>()
            .into(),
    )
}
