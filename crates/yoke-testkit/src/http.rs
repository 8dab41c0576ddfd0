//! A small HTTP/1.1 server on loopback, plain or over TLS, that can also misbehave.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// The path and query, as sent.
    pub target: String,
    /// Names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.as_str())
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: body.into(),
        }
    }

    pub fn json(status: u16, body: &serde_json::Value) -> Self {
        Self::new(status, body.to_string()).header("content-type", "application/json")
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }
}

/// Answering `None` drops the connection. Each connection has a thread, so a handler may stall.
type Handler = dyn Fn(Request) -> Option<Response> + Send + Sync;

/// Stops when dropped.
pub struct Server {
    address: SocketAddr,
    stopped: Arc<AtomicBool>,
    /// The PEM certificate that a client must trust, if the server speaks TLS.
    pub certificate: Option<String>,
}

impl Server {
    pub fn start(handler: impl Fn(Request) -> Option<Response> + Send + Sync + 'static) -> Self {
        Self::listen(Arc::new(handler), None)
    }

    pub fn start_tls(
        handler: impl Fn(Request) -> Option<Response> + Send + Sync + 'static,
    ) -> Self {
        let made =
            rcgen::generate_simple_self_signed(["127.0.0.1".to_owned(), "localhost".to_owned()])
                .unwrap();
        let key = rustls::pki_types::PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let builder = rustls::ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap();
        let config = builder
            .with_no_client_auth()
            .with_single_cert(vec![made.cert.der().clone()], key.into());
        let mut server = Self::listen(Arc::new(handler), Some(Arc::new(config.unwrap())));
        server.certificate = Some(made.cert.pem());
        server
    }

    /// With no trailing slash.
    pub fn url(&self) -> String {
        format!(
            "{}://{}",
            if self.certificate.is_some() {
                "https"
            } else {
                "http"
            },
            self.address
        )
    }

    fn listen(handler: Arc<Handler>, tls: Option<Arc<rustls::ServerConfig>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: listener.local_addr().unwrap(),
            stopped: Arc::default(),
            certificate: None,
        };
        let stopped = Arc::clone(&server.stopped);
        std::thread::spawn(move || {
            for stream in listener
                .incoming()
                .flatten()
                .take_while(|_| !stopped.load(Ordering::SeqCst))
            {
                let (handler, tls) = (Arc::clone(&handler), tls.clone());
                let _ = stream.set_nodelay(true);
                std::thread::spawn(move || match tls {
                    Some(tls) => serve(
                        rustls::StreamOwned::new(
                            rustls::ServerConnection::new(tls).unwrap(),
                            stream,
                        ),
                        &*handler,
                    ),
                    None => serve(stream, &*handler),
                });
            }
        });
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

fn serve(stream: impl Read + Write, handler: &Handler) -> Option<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let response = handler(read_request(&mut stream)?)?;
        let mut bytes = format!(
            "HTTP/1.1 {} X\r\ncontent-length: {}\r\n",
            response.status,
            response.body.len()
        );
        bytes.extend(
            response
                .headers
                .iter()
                .map(|(name, value)| format!("{name}: {value}\r\n")),
        );
        stream
            .get_mut()
            .write_all(&[bytes.as_bytes(), b"\r\n", &response.body].concat())
            .ok()?;
        stream.get_mut().flush().ok()?;
    }
}

fn read_request(stream: &mut impl BufRead) -> Option<Request> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        stream
            .read_until(b'\n', &mut head)
            .ok()
            .filter(|read| *read > 0)?;
    }
    let mut slots = [httparse::EMPTY_HEADER; 64];
    let mut parsed = httparse::Request::new(&mut slots);
    parsed.parse(&head).ok()?;
    let headers = parsed.headers.iter().map(|header| {
        (
            header.name.to_lowercase(),
            String::from_utf8_lossy(header.value).into_owned(),
        )
    });
    let mut request = Request {
        method: parsed.method?.to_owned(),
        target: parsed.path?.to_owned(),
        headers: headers.collect(),
        body: Vec::new(),
    };
    if request.header("transfer-encoding").is_none() {
        let length = request
            .header("content-length")
            .map_or(Some(0), |length| length.parse().ok())?;
        let read = stream.take(length).read_to_end(&mut request.body).ok()?;
        return (read as u64 == length).then_some(request);
    }
    loop {
        let mut size = String::new();
        stream.read_line(&mut size).ok()?;
        let size = u64::from_str_radix(size.trim(), 16).ok()?;
        stream.take(size).read_to_end(&mut request.body).ok()?;
        stream.read_exact(&mut [0; 2]).ok()?;
        if size == 0 {
            return Some(request);
        }
    }
}
