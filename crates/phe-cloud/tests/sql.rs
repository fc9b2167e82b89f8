//! The SQL functions, against SQLite's own `SUM` of the same values.
#![cfg(test)]
#![cfg(feature = "server")]

use ec_phe::{Ciphertext, Form, Mode, ReceivingKey, SecretKey, Sharing, Split, Standard, Stored};
use phe_cloud::sql::rusqlite::{Connection, Params, params};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

/// Twelve values in three days, beside their plaintexts, and a missing one.
fn table<M: Mode>() -> (Connection, SecretKey<M>, StdRng) {
    let (database, mut rng) = (Connection::open_in_memory().unwrap(), StdRng::seed_from_u64(1));
    phe_cloud::sql::register(&database).unwrap();
    let key = SecretKey::generate(&mut rng);
    database
        .execute_batch("CREATE TABLE t (day, plain, value); INSERT INTO t VALUES (0, NULL, NULL)")
        .unwrap();
    for row in 0..12 {
        let plain = i64::from(rng.random::<i32>());
        let value = key.encrypt(plain, Split::limbs(32).unwrap(), &mut rng).unwrap().to_bytes();
        database
            .execute("INSERT INTO t VALUES (?1, ?2, ?3)", params![row % 3, plain, value])
            .unwrap();
    }
    (database, key, rng)
}

/// Checks `rows` rows of a plaintext and its ciphertext.
fn check<F: Form>(
    database: &Connection,
    (query, parameters, rows): (&str, impl Params, usize),
    decrypt: impl Fn(&Ciphertext<F>) -> Result<i128, ec_phe::Error>,
) {
    let mut statement = database.prepare(query).unwrap();
    let pairs =
        statement.query_map(parameters, |row| <(Option<i64>, Option<Vec<u8>>)>::try_from(row));
    let pairs: Vec<_> = pairs.unwrap().map(Result::unwrap).collect();
    assert_eq!(pairs.len(), rows);
    for (plain, value) in pairs {
        let found = value.map(|bytes| decrypt(&Stored::from_bytes(&bytes).unwrap()).unwrap());
        assert_eq!(found, plain.map(i128::from), "{query}");
    }
}

fn sums_and_rekeying<M: Mode>() {
    const BY_DAY: &str = "SELECT sum(plain), phe_sum(value) FROM t GROUP BY day";
    let (database, old, mut rng) = table::<M>();
    check(&database, (BY_DAY, [], 3), |sum| old.decrypt(sum));
    check(&database, ("SELECT sum(plain), phe_sum(value) FROM t WHERE day = 9", [], 1), |sum| {
        old.decrypt(sum)
    });

    let new = SecretKey::generate(&mut rng);
    let rekey = || {
        database.execute(
            "UPDATE t SET value = phe_rekey(value, ?1)",
            [old.rekey_token(&new).to_bytes()],
        )
    };
    assert_eq!(rekey(), Ok(13));
    assert!(rekey().unwrap_err().to_string().contains("another setup"));
    check(&database, ("SELECT plain, value FROM t", [], 13), |value| new.decrypt(value));
}

#[test]
fn both_modes_sum_and_rekey() {
    sums_and_rekeying::<Standard>();
    sums_and_rekeying::<Sharing>();
}

#[test]
fn reencrypting_and_summing_go_in_either_order() {
    let (database, owner, mut rng) = table::<Sharing>();
    let friend = ReceivingKey::generate(&mut rng);
    let token = owner.share_token(&friend.recipient()).to_bytes();
    for sum in ["phe_reencrypt(phe_sum(value), ?1)", "phe_sum(phe_reencrypt(value, ?1))"] {
        let query = format!("SELECT sum(plain), {sum} FROM t GROUP BY day");
        check(&database, (&query, [&token], 3), |sum| friend.decrypt(sum));
    }
}

#[test]
fn bad_arguments_fail_the_statement_with_the_cause() {
    let (database, key, mut rng) = table::<Standard>();
    let split = Split::limbs(32).unwrap();
    let foreign = SecretKey::<Standard>::generate(&mut rng).encrypt(1, split, &mut rng).unwrap();
    let full = key.encrypt(1, split, &mut rng).unwrap().checked_mul(1 << 32).unwrap();
    let with_one_more = "SELECT phe_sum(value) FROM (SELECT value FROM t UNION ALL SELECT ?1)";
    for (query, blob, cause) in [
        (with_one_more, foreign.to_bytes(), "another setup"),
        (with_one_more, full.to_bytes(), "could overflow"),
        (with_one_more, full.to_bytes()[..70].to_vec(), "cut short"),
        ("SELECT phe_sum(?1)", key.public_key().to_bytes(), "hold an ec-phe standard public key"),
        ("SELECT phe_sum(plain), ?1 FROM t", vec![], "the ciphertext must be a BLOB, not Integer"),
        ("SELECT phe_rekey(?1, NULL)", full.to_bytes(), "the token must be a BLOB, not Null"),
        ("SELECT phe_reencrypt(?1, ?1)", full.to_bytes(), "expected an ec-phe share token"),
    ] {
        let error = database.query_row(query, [blob], |_| Ok(())).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
