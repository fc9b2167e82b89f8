//! A deployment for faces, with two servers on one database. A login begins on one and ends on the other.

use std::path::PathBuf;
use std::sync::atomic::Ordering::SeqCst;

use base64ct::{Base64UrlUnpadded, Encoding};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng, rng};
use ring::signature::{ED25519, UnparsedPublicKey};
use serde_json::Value;
use tempfile::TempDir;

use super::database::Database;
use crate::protocol::messages::{Action, Answer, COMMAND_ROUTE};
use crate::server::{Server, ServerOptions};
use crate::*;

pub(super) const OWNER: u64 = 1;
pub(super) const THIEF: u64 = 2;

/// The same person always gives the same capture, and two people are far apart.
pub(super) fn face(person: u64) -> Capture {
    let mut rng = StdRng::seed_from_u64(person);
    let values: Vec<f64> = (0..128).map(|_| rng.random_range(-1.0..1.0)).collect();
    Embedding::new(&values).unwrap().into()
}

pub(super) fn client(url: &str) -> Client {
    Client::new(url, &ClientOptions::new()).unwrap()
}

pub(super) fn copy(device: &Device) -> Device {
    Device::from_bytes(&device.to_bytes()).unwrap()
}

/// A device that the server has not heard of yet.
pub(super) fn applicant(invitation: &Invitation) -> Device {
    Device::enrol(invitation, "phone", &[face(OWNER)], &mut rng()).unwrap()
}

pub(super) fn confirm(client: &Client, device: &mut Device) -> Result<()> {
    let (status, reply) = client.send(&device.enrolment_request().unwrap())?;
    device.confirm(status, &reply)
}

pub(super) fn begin(client: &Client, device: &mut Device, capture: &Capture) -> Result<Step> {
    let (attempt, request) = device.begin(capture, &mut rng())?;
    let (status, reply) = client.send(&request)?;
    device.prove(attempt, status, &reply, &mut rng())
}

pub(super) fn finish(client: &Client, device: &Device, step: Step) -> Result<Outcome> {
    match step {
        Step::Done(outcome) => Ok(outcome),
        Step::Send(proved, request) => {
            let (status, reply) = client.send(&request)?;
            device.finish(proved, status, &reply)
        }
    }
}

/// The proof that a step is about to send.
pub(super) fn proof_of(step: &Step) -> Request {
    let Step::Send(_, request) = step else { panic!("no attempt was opened: {step:?}") };
    request.clone()
}

/// The answer in a reply, whoever signed it.
pub(super) fn answer_in(reply: &[u8]) -> Answer {
    let reply = protocol::messages::Reply::from_bytes(reply).unwrap();
    let answered: protocol::messages::Answered =
        protocol::codec::decode(reply.answer.unverified_body()).unwrap();
    answered.answer
}

pub(super) fn message<T>(result: Result<T>) -> String {
    result.err().expect("it should fail").to_string()
}

pub(super) struct World {
    pub(super) servers: Vec<Server>,
    pub(super) clients: Vec<Client>,
    pub(super) options: ServerOptions,
    pub(super) operator: OperatorFolder,
    pub(super) database: Database,
    folder: TempDir,
}

impl World {
    pub(super) fn new() -> Self {
        Self::unstarted(Modality::embedding(128).unwrap(), Threshold::new(0.5).unwrap()).started()
    }

    pub(super) fn unstarted(modality: Modality, threshold: Threshold) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (path, keys) = (folder.path().join("operator"), folder.path().join("keys"));
        let operator = OperatorFolder::init(path, &keys, modality, threshold, &mut rng()).unwrap();
        let database = Database::new(folder.path());
        let options = ServerOptions::new(keys, &database.0).with_rate_limit(None);
        Self { servers: Vec::new(), clients: Vec::new(), options, operator, database, folder }
    }

    pub(super) fn started(mut self) -> Self {
        self.servers = (0..2).map(|_| Server::start(&self.options).unwrap()).collect();
        self.clients = self.servers.iter().map(|server| client(server.url())).collect();
        self
    }

    pub(super) fn restart(&mut self, server: usize) {
        self.servers[server] = Server::start(&self.options).unwrap();
        self.clients[server] = client(self.servers[server].url());
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(super) fn now(&self) -> u64 {
        self.options.clock.now()
    }

    /// Moves the servers' clock on, and stops it there.
    pub(super) fn pass(&self, seconds: u64) {
        self.options.clock.stopped_at.store(self.now() + seconds, SeqCst);
    }

    pub(super) fn send(&self, request: &Request) -> (u16, Vec<u8>) {
        self.clients[0].send(request).unwrap()
    }

    pub(super) fn ask(&self, request: &Request) -> Answer {
        let (status, reply) = self.send(request);
        assert_eq!(status, 200, "{}", String::from_utf8_lossy(&reply));
        answer_in(&reply)
    }

    pub(super) fn get(&self, server: usize, route: &str) -> ureq::http::Response<String> {
        let url = format!("{}{route}", self.servers[server].url());
        let reply = self.clients[server].agent.get(url).call().unwrap();
        reply.map(|mut body| body.read_to_string().unwrap())
    }

    pub(super) fn invite(&self, account: &str) -> Invitation {
        self.operator.operator.invite(account, self.now(), &mut rng()).unwrap()
    }

    pub(super) fn enrol(&self, account: &str) -> Device {
        let mut device = applicant(&self.invite(account));
        confirm(&self.clients[0], &mut device).unwrap();
        device
    }

    pub(super) fn begin(&self, device: &mut Device, person: u64) -> Step {
        begin(&self.clients[0], device, &face(person)).unwrap()
    }

    pub(super) fn finish(&self, device: &Device, step: Step) -> Result<Outcome> {
        finish(&self.clients[1], device, step)
    }

    pub(super) fn outcome(&self, device: &mut Device, person: u64) -> Outcome {
        let step = self.begin(device, person);
        self.finish(device, step).unwrap()
    }

    pub(super) fn log_in(&self, device: &mut Device, person: u64) -> &'static str {
        self.outcome(device, person).name()
    }

    pub(super) fn fail(&self, device: &mut Device, times: usize) {
        (0..times).for_each(|_| assert_eq!(self.log_in(device, THIEF), "rejected"));
    }

    /// A proof of the right ciphertext that answers another coin, and so is invalid.
    pub(super) fn cheat(&self, device: &mut Device) -> Step {
        let (attempt, request) = device.begin(&face(OWNER), &mut rng()).unwrap();
        let Answer::Coin { coin } = self.ask(&request) else { panic!("no coin") };
        let proof = attempt.prover.prove(&[7; 32]);
        let (proved, request) = device.seal_proof(coin, proof, &mut rng()).unwrap();
        Step::Send(proved, request)
    }

    /// A command, signed by the servers' clock.
    pub(super) fn command(&self, action: Action) -> Request {
        let command = self.operator.operator.command(action, self.now(), &mut rng()).unwrap();
        Request::new(COMMAND_ROUTE, &command)
    }

    pub(super) fn unlock(&self, account: &str) -> Request {
        self.command(Action::Unlock { account: account.into() })
    }

    pub(super) fn account(&self, account: &str) -> Account {
        let list = self.command(Action::List { account: account.into() });
        let Answer::Done { account } = self.ask(&list) else { panic!("no account") };
        account
    }

    pub(super) fn token(&self, device: &mut Device) -> String {
        let Outcome::Accepted(token) = self.outcome(device, OWNER) else { panic!("not accepted") };
        token.as_str().into()
    }

    /// The token's claims, if another library's Ed25519 verifies it under a published key.
    pub(super) fn verify(&self, token: &str) -> Option<Value> {
        let bytes = |text: &str| Base64UrlUnpadded::decode_vec(text).unwrap();
        let json = |text: &str| serde_json::from_slice::<Value>(&bytes(text)).unwrap();
        let (signed, signature) = token.rsplit_once('.').unwrap();
        let (header, claims) = signed.split_once('.').unwrap();
        assert_eq!(json(header)["alg"], "EdDSA");
        let set: Value = self.get(0, "/.well-known/jwks.json").body().parse().unwrap();
        let key =
            set["keys"].as_array().unwrap().iter().find(|key| key["kid"] == json(header)["kid"])?;
        let key = UnparsedPublicKey::new(&ED25519, bytes(key["x"].as_str().unwrap()));
        key.verify(signed.as_bytes(), &bytes(signature)).ok().map(|()| json(claims))
    }
}
