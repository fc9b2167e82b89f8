//! A `postgres://` URL, with the settings that the driver lacks, and safe defaults.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

use super::connection::describe;
use crate::error::{Error, Result};

/// The settings for each host, of which there is at least one, and the file of the certificates to
/// trust in place of the public authorities.
pub(super) fn parse(
    url: &str,
    authority: Option<&Path>,
    connect_timeout: Duration,
) -> Result<(Vec<Config>, Option<PathBuf>)> {
    // The URL is cut where the driver cuts it: a password may hold anything but `@`.
    let hosts_start = url.find('@').map(|at| at + 1).or(url.find("//").map(|at| at + 2));
    let (head, rest) = url.split_at(hosts_start.unwrap_or(0));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (hosts, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));

    let (mut places, mut settings, mut root) = (Vec::new(), Vec::new(), None);
    for setting in query.split('&').filter(|setting| !setting.is_empty()) {
        match setting.split_once('=').unwrap_or((setting, "")) {
            ("host" | "hostaddr" | "port", _) => places.push(setting),
            // The driver knows only "require", which here verifies the certificate and its name.
            ("sslmode", "verify-ca" | "verify-full") => settings.push("sslmode=require"),
            ("sslrootcert", file) => root = Some(percent_decode_str(file).decode_utf8_lossy()),
            (name @ ("sslcert" | "sslkey"), _) => {
                return Err(Error::Setting(format!(
                    "the database's URL has {name}, but this server can't log in with a \
                     certificate: give the role a password"
                )));
            }
            _ => settings.push(setting),
        }
    }
    let root = root.filter(|file| !file.is_empty());
    if authority.zip(root.as_deref()).is_some_and(|(given, root)| given != Path::new(root)) {
        let rule = "the URL's sslrootcert and the database's authority differ: give only one";
        return Err(Error::Setting(rule.into()));
    }

    let config = |url: String| url.parse().map_err(|fault| Error::Setting(describe(&fault)));
    let places: Config = config(format!("{head}{hosts}?{}", places.join("&")))?;
    let mut shared: Config = config(format!("{head}{path}?{}", settings.join("&")))?;
    // Left to "prefer", anyone on the network could strip the encryption.
    if shared.get_ssl_mode() == SslMode::Prefer {
        let plain = authority.is_none() && root.is_none() && is_local(&places);
        shared.ssl_mode(if plain { SslMode::Disable } else { SslMode::Require });
    }
    add_timeouts(&mut shared, connect_timeout);
    // To libpq, "system" means the public authorities.
    let root = root.filter(|file| file != "system" && shared.get_ssl_mode() != SslMode::Disable);
    let authority = authority.map(PathBuf::from).or(root.map(|file| file.as_ref().into()));
    Ok((each_host(&shared, &places)?, authority))
}

fn add_timeouts(config: &mut Config, connect_timeout: Duration) {
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(connect_timeout);
    }
    // A host that vanishes sends no reset. With these, the kernel finds out while a connection idles.
    if config.get_tcp_user_timeout().is_none() {
        config.tcp_user_timeout(Duration::from_secs(30));
    }
    if config.get_keepalives_idle() == Config::new().get_keepalives_idle() {
        config.keepalives_idle(Duration::from_secs(15));
    }
    if config.get_keepalives_interval().is_none() {
        config.keepalives_interval(Duration::from_secs(5));
    }
}

fn each_host(shared: &Config, places: &Config) -> Result<Vec<Config>> {
    let (hosts, addresses, ports) =
        (places.get_hosts(), places.get_hostaddrs(), places.get_ports());
    let count = hosts.len().max(addresses.len());
    if count == 0 {
        return Err(no_host());
    }
    let fits = |len: usize| len == 0 || len == count;
    if !fits(hosts.len()) || !fits(addresses.len()) || !(fits(ports.len()) || ports.len() == 1) {
        let rule = "the database's URL has different numbers of hosts, addresses and ports";
        return Err(Error::Setting(rule.into()));
    }
    let one = |index: usize| {
        let mut config = shared.clone();
        match hosts.get(index) {
            Some(Host::Tcp(name)) => _ = config.host(name),
            #[cfg(unix)]
            Some(Host::Unix(folder)) => _ = config.host_path(folder),
            None => {}
        }
        if let Some(&address) = addresses.get(index) {
            config.hostaddr(address);
        }
        if let Some(&port) = ports.get(index).or(ports.first()) {
            config.port(port);
        }
        config
    };
    Ok((0..count).map(one).collect())
}

pub(super) fn no_host() -> Error {
    Error::Setting("the database's URL names no host".into())
}

fn is_local(config: &Config) -> bool {
    let local = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(url: &str) -> (Vec<Config>, Option<PathBuf>) {
        parse(url, None, Duration::from_secs(10)).unwrap()
    }

    #[test]
    fn a_silent_host_is_given_up_on_unless_the_url_says_otherwise() {
        let seconds = |url| {
            let config = parsed(url).0.remove(0);
            let silence = *config.get_tcp_user_timeout().unwrap();
            [silence, config.get_keepalives_idle(), config.get_keepalives_interval().unwrap()]
                .map(|time| time.as_secs())
        };
        assert_eq!(seconds("postgres://db"), [30, 15, 5]);
        let own = "postgres://db?tcp_user_timeout=1000&keepalives_idle=2&keepalives_interval=3";
        assert_eq!(seconds(own), [1, 2, 3]);
    }

    #[test]
    fn tls_is_required_beyond_loopback_and_by_each_verifying_setting() {
        for (url, mode, root) in [
            ("postgres://localhost", SslMode::Disable, None),
            ("postgres://db", SslMode::Require, None),
            ("postgres://localhost,db", SslMode::Require, None),
            ("postgres://db?sslmode=disable&sslrootcert=a", SslMode::Disable, None),
            ("postgres://localhost?sslmode=verify-ca&user=u", SslMode::Require, None),
            ("postgres://localhost?user=u&sslmode=verify-full", SslMode::Require, None),
            ("postgres://localhost?sslrootcert=system", SslMode::Require, None),
            ("postgres://localhost?sslrootcert=%2Fa%20b", SslMode::Require, Some("/a b")),
        ] {
            let (hosts, authority) = parsed(url);
            assert_eq!((hosts[0].get_ssl_mode(), authority), (mode, root.map(Into::into)), "{url}");
        }
    }

    #[test]
    fn each_host_gets_the_settings_that_the_driver_reads_from_its_own_url() {
        let rest = "sslmode=require&options=-ca%3Db";
        for (url, singles) in [
            (
                "u:p?&/sslcert=@a:1,[::1]/d?",
                vec!["u:p?&/sslcert=@a:1/d?", "u:p?&/sslcert=@[::1]/d?"],
            ),
            ("/d?host=a&host=b&port=7&", vec!["a:7/d?", "b:7/d?"]),
            ("u@a?hostaddr=192.0.2.1&", vec!["u@a?hostaddr=192.0.2.1&"]),
            ("/d?host=%2Ftmp&", vec!["/d?host=%2Ftmp&"]),
        ] {
            let single = |url| {
                let mut config = format!("postgres://{url}{rest}").parse().unwrap();
                add_timeouts(&mut config, Duration::from_secs(10));
                config
            };
            let expected: Vec<Config> = singles.into_iter().map(single).collect();
            assert_eq!(parsed(&format!("postgres://{url}{rest}")).0, expected);
        }
    }

    #[test]
    fn a_url_that_cannot_work_says_what_to_change() {
        for (url, words) in [
            ("postgres:///d", "names no host"),
            ("postgres://a,b?port=1", "different numbers"),
            ("postgres://a?sslcert=c", "give the role a password"),
            ("postgres://a?sslrootcert=other", "give only one"),
            ("postgres://a?sslcrl=list", "sslcrl"),
        ] {
            let error = parse(url, Some("root".as_ref()), Duration::ZERO).unwrap_err();
            assert!(error.to_string().contains(words), "{error}");
        }
    }
}
