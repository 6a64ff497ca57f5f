//! Servers and proxies on loopback. Each listens until the tests end.

use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use std::io::{Read, Result, Write, copy};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::thread::spawn;

pub(super) const CERTIFICATES: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/src/http/tests/certificates");

fn listen(serve: impl Fn(TcpStream) -> Result<()> + Send + 'static) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    spawn(move || listener.incoming().for_each(|stream| _ = stream.and_then(&serve)));
    address
}

fn read_head(stream: &mut impl Read) -> Result<String> {
    let mut head = String::new();
    let mut byte = [0];
    while !head.ends_with("\r\n\r\n") {
        stream.read_exact(&mut byte)?;
        head.push(byte[0].into());
    }
    Ok(head)
}

/// Redirects `/to?URL` there and `/circle` to itself. Any other request gets its own head back.
fn answer(mut stream: impl Read + Write) -> Result<()> {
    let head = read_head(&mut stream)?;
    let path = head.split(' ').nth(1).unwrap();
    let status = match path.strip_prefix("/to?").or((path == "/circle").then_some(path)) {
        Some(target) => format!("302 Found\r\nlocation: {target}"),
        None => "200 OK".to_owned(),
    };
    let length = head.len();
    write!(
        stream,
        "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{head}"
    )?;
    stream.flush()
}

pub(super) fn plain_server() -> SocketAddr {
    listen(answer)
}

pub(super) fn tls_server() -> SocketAddr {
    #[allow(deprecated, reason = "it is the client's provider")]
    let provider = rustls::crypto::ring::default_provider();
    let certificate = CertificateDer::from_pem_file(format!("{CERTIFICATES}/server.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(format!("{CERTIFICATES}/server.key")).unwrap();
    let config = ServerConfig::builder_with_provider(provider.into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = Arc::new(config.with_single_cert(vec![certificate], key).unwrap());
    listen(move |stream| {
        answer(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream))
    })
}

fn tunnel(mut client: TcpStream, server: SocketAddr) -> Result<()> {
    let mut server = TcpStream::connect(server)?;
    let mut from = client.try_clone()?;
    let mut to = server.try_clone()?;
    spawn(move || copy(&mut from, &mut to));
    copy(&mut server, &mut client).map(drop)
}

/// Tunnels to this server whatever it is asked for, and reports what that was.
pub(super) fn http_proxy(server: SocketAddr) -> (SocketAddr, Receiver<String>) {
    let (report, asked) = channel();
    let address = listen(move |mut client| {
        _ = report.send(read_head(&mut client)?);
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        tunnel(client, server)
    });
    (address, asked)
}

/// Tunnels to this server whatever name it is asked for.
pub(super) fn socks5_proxy(server: SocketAddr) -> SocketAddr {
    /// Skips a header that ends with a length, that many bytes, and a trailer.
    fn skip(client: &mut TcpStream, header: usize, trailer: usize) -> Result<()> {
        let mut bytes = vec![0; header];
        client.read_exact(&mut bytes)?;
        client.read_exact(&mut vec![0; usize::from(bytes[header - 1]) + trailer])
    }
    listen(move |mut client| {
        skip(&mut client, 2, 0)?;
        client.write_all(&[5, 0])?;
        skip(&mut client, 5, 2)?;
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
        tunnel(client, server)
    })
}

pub(super) fn hanging_up() -> SocketAddr {
    listen(|_| Ok(()))
}
