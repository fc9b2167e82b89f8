//! Files of many blocks.

use rand::RngExt;
use vectors::{Block, Error, Options, Scheme, Stored};

use crate::{SCHEMES, decrypt, encrypt, rng, setup};

/// The stored blocks of a file.
fn blocks(mut file: &[u8]) -> Vec<(usize, Vec<u8>)> {
    let next = || (!file.is_empty()).then(|| Block::read_from(&mut file).unwrap());
    std::iter::from_fn(next).map(|block| (block.rows(), block.to_bytes())).collect()
}

#[test]
fn any_number_of_rows_gives_the_plaintext_results() {
    for (scheme, length, full) in [(Scheme::Lattice, 3, 4096), (Scheme::Curve, 1022, 16)] {
        let rng = &mut rng(1);
        let (public, mut master) = setup(Options::new(length, 90.0, 9.0).with_scheme(scheme), rng);
        let mut matrix = |rows: usize, max: i32| -> Vec<Vec<f64>> {
            let mut row = || (0..length).map(|_| rng.random_range(-max..=max).into()).collect();
            (0..rows).map(|_| row()).collect()
        };
        let (x, y) = (matrix(2 * full + 1, 90), matrix(2, 9));
        let keys = master.key_gen(&y, rng).unwrap();
        // A block on the curve takes a second.
        let counts = [1, full + 1, full, 2 * full + 1];
        for &rows in if scheme == Scheme::Curve { &counts[..2] } else { &counts } {
            let file = encrypt(&public, &x[..rows], rng).unwrap();
            let dot = |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(x, y)| (x * y) as i64).sum();
            let expected: Vec<i64> =
                x[..rows].iter().flat_map(|x| y.iter().map(|y| dot(x, y))).collect();
            assert!(decrypt(&keys, &file).unwrap() == expected, "{scheme}, {rows} rows");
            let sizes: Vec<_> = blocks(&file).iter().map(|block| block.0).collect();
            assert_eq!(sizes, x[..rows].chunks(full).map(<[_]>::len).collect::<Vec<_>>());
        }
    }
}

#[test]
fn a_file_that_is_not_whole_and_in_order_is_refused() {
    let (rng, rows) = (&mut rng(2), vec![[1.0, -1.0]; 5000]);
    let options = Options::new(2, 1.0, 1.0);
    let (public, mut master) = setup(options, rng);
    let keys = master.key_gen(&[[1.0, 0.0]], rng).unwrap();
    let mut parts = |public| -> Vec<Vec<u8>> {
        let file = encrypt(public, &rows, rng).unwrap();
        blocks(&file).into_iter().map(|block| block.1).collect()
    };
    let stranger = setup(options, &mut crate::rng(3)).0;
    let (own, other, foreign) = (parts(&public), parts(&public), parts(&stranger));
    let [a, b, c] = &own[..] else { panic!("{} blocks", own.len()) };
    let mut damaged = b.clone();
    damaged[200] ^= 1;
    let cases: [(&[&[u8]], &str); 13] = [
        (&[], "cut short"),
        (&[a], "after 2048 rows: the file is cut short"),
        (&[a, b], "after 4096 rows: the file is cut short"),
        (&[a, b, &c[..c.len() - 1]], "after 4096 rows: the bytes are cut short"),
        (&[b, c], "after 0 rows: a block is missing"),
        (&[a, c], "after 2048 rows: a block is missing"),
        (&[a, a, b, c], "repeated"),
        (&[b, a, c], "out of order"),
        (&[a, &other[1], c], "after 2048 rows: the next block comes from another file"),
        (&[a, b, &foreign[2]], "another file"),
        (&[a, b, c, a, b, c], "after 5000 rows: bytes follow the last block"),
        (&[a, &damaged, c], "after 2048 rows: the bytes are damaged"),
        (&[&foreign.concat()], "different setups"),
    ];
    assert_eq!(decrypt(&keys, &own.concat()).unwrap(), [1; 5000]);
    for (parts, cause) in cases {
        let file = parts.concat();
        let results: Vec<_> = keys.decrypt(&file[..]).collect();
        let (last, before) = results.split_last().unwrap();
        let error = last.as_ref().unwrap_err().to_string();
        assert!(error.contains(cause) && before.iter().all(Result::is_ok), "{error}");
        assert_eq!(decrypt(&keys, &file).unwrap_err().to_string(), error);
    }
}

#[test]
fn a_refused_row_is_left_out_and_the_stream_goes_on() {
    for scheme in SCHEMES {
        let (rng, mut file) = (&mut rng(4), Vec::new());
        let (public, mut master) = setup(Options::new(2, 5.0, 1.0).with_scheme(scheme), rng);
        assert!(matches!(public.encryptor(&mut file, rng).finish(), Err(Error::NoRows)));
        let mut encryptor = public.encryptor(&mut file, rng);
        let pushed = [[1.0, 2.0], [3.0, 6.0], [4.0, 5.0]].map(|row| encryptor.push(&row).is_ok());
        assert_eq!((pushed, encryptor.finish().unwrap()), ([true, false, true], 2));
        let keys = master.key_gen(&[[1.0, 1.0]], rng).unwrap();
        assert_eq!(decrypt(&keys, &file).unwrap(), [3, 9]);
    }
}

#[test]
fn a_stream_can_move_to_another_thread() {
    let (rng, mut file) = (&mut rng(6), Vec::new());
    let (public, mut master) = setup(Options::new(2, 5.0, 2.0).with_scheme(Scheme::Curve), rng);
    let keys = master.key_gen(&[[1.0, 2.0]], rng).unwrap();
    let mut encryptor = public.encryptor(&mut file, rng);
    encryptor.push(&[3.0, 4.0]).unwrap();
    std::thread::scope(|scope| scope.spawn(|| encryptor.finish()).join()).unwrap().unwrap();
    let mut decryptor = keys.decrypt(std::io::Cursor::new(file));
    let results = std::thread::scope(|scope| scope.spawn(move || decryptor.next()).join());
    assert_eq!(results.unwrap().unwrap().unwrap().units(), [11]);
}

#[test]
fn an_output_that_fails_is_reported() {
    let rng = &mut rng(5);
    let (public, _) = setup(Options::new(2, 5.0, 1.0).with_scheme(Scheme::Curve), rng);
    let mut full_disk = &mut [0; 100][..];
    let mut encryptor = public.encryptor(&mut full_disk, rng);
    encryptor.push(&[1.0, 2.0]).unwrap();
    assert!(matches!(encryptor.finish(), Err(Error::Io(_))));
}
