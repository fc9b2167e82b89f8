//! The stored format, through a small object of the test's own.
#![cfg(test)]

use std::io::{self, Read};

use fe_core::stored::{
    Field, Kind, Limits, ReadError, Reader, Writer, choice, encode, records, stored,
};
use fe_core::{Error, FormatError, SetupId, Stored, conformance};

#[derive(Debug, PartialEq)]
struct Note {
    setup: SetupId,
    number: i64,
    text: Vec<u8>,
}

impl Stored for Note {
    const KIND: Kind = Kind::application(1);
    const MAX_BODY_LEN: u64 = 100;

    fn setup_id(&self) -> SetupId {
        self.setup
    }

    fn write_body(&self, body: &mut Writer<'_>) {
        body.i64(self.number);
        body.counted_bytes(&self.text);
    }

    fn read_body(setup: SetupId, body: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(Self { setup, number: body.i64()?, text: body.counted_bytes("the text's length", 50)? })
    }
}

fe_core::serde_via_stored!(Note);

/// `note()`, framed with Python's `struct` and `hashlib`.
const NOTE_HEX: &str = "4b455948010001ff070707070707070707070707070707070f00000000000000\
                        feffffffffffffff03000000616263bb103c930e6c9ab356d47b2523a127d3";

fn note() -> Note {
    Note { setup: SetupId::new([7; 16]), number: -2, text: b"abc".to_vec() }
}

/// The error for the note with one byte set, which must be the same from a slice and a stream.
fn error_with(place: usize, byte: u8, mend: bool) -> String {
    let mut bytes = note().to_bytes();
    bytes[place] = byte;
    if mend {
        conformance::mend_checksum(&mut bytes);
    }
    let error = Note::from_bytes(&bytes).unwrap_err().to_string();
    assert_eq!(Note::read_from(&bytes[..]).unwrap_err().to_string(), error);
    error
}

#[test]
fn the_frame_is_as_documented() {
    assert_eq!(hex::encode(note().to_bytes()), NOTE_HEX);
    assert_eq!(conformance::stored(&note()), note());
}

#[test]
fn each_fault_has_its_own_error() {
    for (place, byte, mend, message) in [
        (0, b'{', false, "not a Keyhole object"),
        (4, 2, false, "format version 2 is unknown"),
        (7, 1, false, "but these bytes hold rlwe-ipfe parameters"),
        (31, 1, false, "the limit for an object of kind 0xff01 is 100"),
        (40, 200, false, "damaged"),
        (40, 200, true, "the text's length is 200, but must be from 0 to 50"),
        (40, 4, true, "runs past the end"),
        (40, 2, true, "longer than its fields"),
    ] {
        let error = error_with(place, byte, mend);
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_short_buffer_is_refused() {
    let error = FormatError::BufferTooSmall { needed: 63, available: 62 };
    assert_eq!(note().to_slice(&mut [0; 62]), Err(error.into()));
}

#[test]
fn a_stream_holds_objects_in_a_row() {
    let bytes = note().to_bytes().repeat(2);
    let mut stream = &bytes[..];
    for _ in 0..2 {
        assert_eq!(Note::read_from(&mut stream).unwrap(), note());
    }
    assert!(stream.is_empty());
}

#[test]
fn stream_failures_are_reported_as_such() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("unplugged"))
        }
    }
    let bytes = note().to_bytes();
    assert!(matches!(Note::read_from(bytes[..36].chain(Broken)), Err(ReadError::Io(_))));
    assert!(note().write_to(io::BufWriter::new(&mut [0; 62][..])).is_err());
}

#[test]
fn serde_goes_through_the_checked_bytes() {
    let json = serde_json::to_string(&note()).unwrap();
    assert_eq!(json, format!("\"{NOTE_HEX}\""));
    assert_eq!(serde_json::from_str::<Note>(&json).unwrap(), note());
    let error = serde_json::from_str::<Note>(&json.replace("616263", "616264")).unwrap_err();
    assert!(error.to_string().contains("damaged"), "{error}");
}

/// For each of these serde buffers its input before the object sees it.
#[test]
fn serde_loads_an_object_from_flattened_and_tagged_types() {
    use serde::{Deserialize, Serialize};

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Plain {
        note: Note,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Flattened {
        #[serde(flatten)]
        plain: Plain,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "type")]
    enum Tagged {
        One { note: Note },
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Number(u64),
        Note(Note),
    }

    let all = (
        Plain { note: note() },
        Flattened { plain: Plain { note: note() } },
        Tagged::One { note: note() },
        Untagged::Note(note()),
    );
    let mut cbor = Vec::new();
    ciborium::into_writer(&all, &mut cbor).unwrap();
    assert_eq!(all, ciborium::from_reader(&cbor[..]).unwrap());
    assert_eq!(all, serde_json::from_str(&serde_json::to_string(&all).unwrap()).unwrap());
}

records! {
    #[derive(Debug, PartialEq)]
    struct Guest {
        name: String,
        visits: Vec<Visit>,
    }
}

choice! {
    #[derive(Debug, PartialEq)]
    enum Visit {
        Planned = 0,
        Made { nights: Option<u32> } = 7,
    }
}

stored!(Guest, Kind::application(2), 100, Limits { name_len: 3, list_len: 2 });

#[test]
fn declared_fields_have_their_layout_and_their_protocols_limits() {
    let guest = |name: &str, planned| Guest {
        name: name.into(),
        visits: (0..planned)
            .map(|_| Visit::Planned)
            .chain([Visit::Made { nights: Some(5) }])
            .collect(),
    };
    let body = encode(|body| guest("abc", 1).write(body));
    assert_eq!(hex::encode(&body), "03000000616263_02000000_00_070105000000".replace('_', ""));
    assert_eq!(conformance::stored(&guest("abc", 1)), guest("abc", 1));

    for (guest, cause) in
        [(guest("abcd", 1), "name"), (guest("", 1), "name"), (guest("a", 2), "list")]
    {
        let error = Guest::from_bytes(&guest.to_bytes()).unwrap_err().to_string();
        assert!(error.contains(&format!("the length of a {cause}")), "{error}");
    }
    // A reader that was given no limits takes no name.
    Reader::parse(&body, Guest::read).unwrap_err();
}
