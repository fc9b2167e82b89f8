//! A client that keeps its state in a file.

use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use fh_ipfe::multi_client::{Client, ClientFile, Error, MasterKey, Params};
use fh_ipfe::{Bounds, Stored};
use tempfile::TempDir;

use crate::rng;

fn two_clients() -> (TempDir, MasterKey, [PathBuf; 2]) {
    let params = Params::new(2, Bounds::new(2, 9, 9).unwrap()).unwrap();
    let (folder, (master, clients)) =
        (TempDir::new().unwrap(), MasterKey::generate(params, &mut rng(1)));
    let paths = ["first", "second"].map(|name| folder.path().join(name));
    for (path, client) in paths.iter().zip(clients) {
        ClientFile::create(path, &client).unwrap();
    }
    (folder, master, paths)
}

#[test]
fn a_restarted_client_remembers_its_round() {
    let (rng, (_folder, master, paths)) = (&mut rng(2), two_clients());
    let key = master.key_gen(&[[1, 2], [-3, 0]], rng).unwrap();
    let open = |index: usize| ClientFile::open(&paths[index]).unwrap();
    // The last pass repeats a round, as after a lost message.
    for (round, x, sum) in [(1, [1, 1], 0), (2, [4, -5], -18), (2, [4, -5], -18)] {
        let sent = [0, 1].map(|index| open(index).encrypt(round, &x, rng).unwrap());
        assert_eq!(key.decrypt(&sent), Ok(sum));
    }
    assert_eq!(open(0).client().last_round(), Some(2));
    let refused = open(1).encrypt(2, &[0, 0], rng).unwrap_err();
    assert!(matches!(refused.refusal(), Ok(Error::RoundUsed { client: 1, round: 2, last: 2, .. })));
}

#[test]
fn a_new_file_is_private_and_never_replaces_a_client() {
    let (_folder, _, [path, _]) = two_clients();
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(&path).unwrap()) & 0o077, 0);

    let as_sent = Client::from_bytes(&fs::read(&path).unwrap()).unwrap();
    let refusal = || ClientFile::create(&path, &as_sent).unwrap_err().kind();
    let mut running = ClientFile::open(&path).unwrap();
    running.encrypt(3, &[1, 2], &mut rng(2)).unwrap();
    assert_eq!(refusal(), ErrorKind::AlreadyExists);
    drop(running);
    assert_eq!(refusal(), ErrorKind::AlreadyExists);
    assert_eq!(ClientFile::open(&path).unwrap().client().last_round(), Some(3));
}

#[test]
fn only_one_copy_of_a_whole_client_opens() {
    let (folder, master, [first, second]) = two_clients();
    let refusal = |path| ClientFile::open(path).unwrap_err();
    let running = ClientFile::open(&first).unwrap();
    assert_eq!(refusal(first.as_path()).kind(), ErrorKind::ResourceBusy);
    assert!(refusal(folder.path()).to_string().contains("regular file"));

    let whole = fs::read(&second).unwrap();
    for bytes in [&[][..], &whole[..whole.len() - 1], &[&whole[..], b"\n"].concat()] {
        fs::write(&second, bytes).unwrap();
        assert_eq!(refusal(&second).kind(), ErrorKind::InvalidData);
    }
    fs::write(&second, master.to_bytes()).unwrap();
    assert!(refusal(&second).to_string().contains("master key"));

    #[cfg(unix)]
    {
        let [soft, hard] = ["soft", "hard"].map(|name| folder.path().join(name));
        std::os::unix::fs::symlink(&first, &soft).unwrap();
        assert_eq!(ClientFile::open(&soft).unwrap_err().kind(), ErrorKind::ResourceBusy);
        fs::hard_link(&first, &hard).unwrap();
        assert!(ClientFile::open(&hard).unwrap_err().to_string().contains("hard link"));
    }
    drop(running);
}

#[test]
#[cfg(unix)]
fn no_ciphertext_leaves_if_the_round_was_not_saved() {
    let (folder, _, [first, _]) = two_clients();
    let mut client = ClientFile::open(first).unwrap();
    folder.close().unwrap();
    let sent = client.encrypt(1, &[1, 2], &mut rng(2));
    assert!(matches!(sent, Err(fh_ipfe::StoreError::Store(_))));
}
