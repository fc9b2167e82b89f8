//! The master file, within one process.

use std::io;

use vectors::{Error, MasterFile, MasterKey, Options, Scheme};

use crate::rng;

fn master() -> MasterKey {
    MasterKey::new(Options::new(4, 1.0, 1.0).with_scheme(Scheme::Curve), &mut rng(1)).unwrap()
}

#[test]
fn threads_that_race_share_one_budget() {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("master");
    drop(MasterFile::create(path, master()).unwrap());
    let served = std::thread::scope(|scope| {
        let ask = |index: usize| {
            let weights: [f64; 4] = std::array::from_fn(|i| (i == index).into());
            MasterFile::open(path).unwrap().key_gen(&[weights], &mut rng(2)).is_ok()
        };
        [0, 1, 2, 3].map(|index| scope.spawn(move || ask(index))).map(|t| t.join().unwrap())
    });
    assert_eq!(served.iter().filter(|&&served| served).count(), 2);
    assert_eq!(MasterFile::open(path).unwrap().key().keys_used(), 2);

    let again = MasterFile::create(path, master());
    assert!(matches!(again, Err(Error::Io(e)) if e.kind() == io::ErrorKind::AlreadyExists));
    assert_eq!(MasterFile::open(path).unwrap().key().keys_used(), 2);
}

#[test]
#[cfg(unix)]
fn no_key_is_given_out_if_the_count_cannot_be_saved() {
    let folder = tempfile::tempdir().unwrap();
    let mut file = MasterFile::create(folder.path().join("master"), master()).unwrap();
    std::fs::remove_dir_all(folder.path()).unwrap();
    for _ in 0..2 {
        assert!(matches!(file.key_gen(&[[1.0; 4]], &mut rng(2)), Err(Error::Io(_))));
    }
}
