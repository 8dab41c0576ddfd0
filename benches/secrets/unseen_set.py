"""Credentials as people write them in applications, and look-alikes that are meant for git."""

import random
import string
from collections.abc import Callable
from pathlib import Path

from parts import DIGITS, HEX, LOWER, URL_SAFE, Planted, b64, checksummed, draw, guid, jwt, noise

# A file's name, a maker of its value, and its text: <V> stands for the value, <APP> and <USER> for names.
Shape = tuple[str, Callable[[], str], str]

INSTANCES = 5
WORDS = ["maple", "falcon", "harbor", "tiger", "cobalt", "winter", "mango", "rocket", "juniper", "otter", "velvet",
         "summit", "pepper", "lisbon", "thunder", "biscuit", "orchid", "marble", "sunset", "walrus", "copper"]
APPS = ["shiplog", "tablemate", "fernpay", "clinicdesk", "rentwell", "stockroom", "quotely", "gradebook"]
USERS = ["admin", "deploy", "billing", "reports", "backend", "ops", "webapp"]


def chosen() -> str:
    """A password that a person made up."""
    first, second = random.sample(WORDS, 2)
    year, number, mark = random.randint(1978, 2025), draw(random.randint(2, 4), DIGITS), random.choice("!@#*")
    leet = first.title().translate(str.maketrans("aeio", "4310"))
    return random.choice([f"{first.title()}{mark}{year}", f"{first.title()}{second.title()}{number}{mark}",
                          f"{first}{second}{number}", f"{leet}_{second}{mark}", f"{first}-{second}-{year}"])


def password() -> str:
    return chosen() if random.random() < 0.6 else draw(random.randint(12, 24))


def bare() -> str:
    """A password that needs no quoting in a shell or a URL."""
    return "".join(character for character in password() if character not in "!@#*")


def signing() -> str:
    return random.choice([draw(32), draw(64, HEX), draw(43, URL_SAFE), noise(32), chosen() + draw(6)])


def mail(gap: str = " ") -> str:
    return gap.join(draw(4, string.ascii_lowercase) for _ in range(4))


def supabase(role: str) -> str:
    issued = random.randint(1_720_000_000, 1_750_000_000)
    project = draw(20, string.ascii_lowercase)
    return jwt({"iss": "supabase", "ref": project, "role": role, "iat": issued, "exp": issued + 315_576_000})


SECRETS: dict[str, Shape] = {
    "mysqldb connect": ("inventory/db.py", password,
        'import MySQLdb\n\n\ndef connect():\n    return MySQLdb.connect("db.<APP>.io", "<USER>", "<V>", "<APP>")'),
    "smtplib login": ("alerts/notify.py", mail,
        'import smtplib\n\nwith smtplib.SMTP_SSL("smtp.gmail.com", 465) as s:\n    s.login("<USER>@<APP>.io", "<V>")'),
    "requests auth pair": ("jobs/sync_orders.py", password,
        'import requests\n\nresponse = requests.get(\n    ORDERS_URL,\n    auth=("<USER>", "<V>"),\n    timeout=5,\n)'),
    "pyjwt encode": ("api/auth.py", signing,
        'import jwt\n\n\ndef issue(user):\n    return jwt.encode({"sub": user.id}, "<V>", algorithm="HS256")'),
    "fernet key": ("core/crypto.py", lambda: draw(42, URL_SAFE) + "A=",
        'from cryptography.fernet import Fernet\n\ncipher = Fernet(b"<V>")'),
    "ldap bind": ("accounts/directory.py", chosen,
        'import ldap\n\nconn = ldap.initialize(URI)\nconn.simple_bind_s("cn=<USER>,dc=<APP>,dc=io", "<V>")'),
    "requests cookie": ("scraper/fetch.py", lambda: draw(32, LOWER),
        'import requests\n\npage = requests.get(url, cookies={"sessionid": "<V>"})'),
    "django mail password": ("config/settings.py", lambda: mail(random.choice(["", " "])),
        "EMAIL_HOST = 'smtp.gmail.com'\nEMAIL_PORT = 587\nEMAIL_HOST_PASSWORD = '<V>'\nEMAIL_USE_TLS = True"),
    "django database": ("config/settings/production.py", chosen,
        "DATABASES = {\n    'default': {\n        'USER': '<USER>',\n        'PASSWORD': '<V>',\n    }\n}"),
    "getenv fallback": ("app/config.py", signing,
        'import os\n\n\nclass Config:\n    SECRET_KEY = os.environ.get("SECRET_KEY") or "<V>"'),
    "python uuid key": ("search/settings.py", guid, 'INDEX_NAME = "<APP>"\nPINECONE_API_KEY = "<V>"'),
    "telegram bot": ("bot/main.py", lambda: draw(10, "123456789") + ":A" + "A" + draw(33, URL_SAFE),
        'import telebot\n\nbot = telebot.TeleBot("<V>")\nbot.infinity_polling()'),
    "jsonwebtoken sign": ("routes/login.js", signing,
        "const jwt = require('jsonwebtoken');\n\nconst token = jwt.sign({ id: user.id }, '<V>', { expiresIn: '7d' });"),
    "sequelize": ("models/index.js", password,
        ("const { Sequelize } = require('sequelize');\n\nconst db = new Sequelize('<APP>', '<USER>', '<V>', {\n"
        "  dialect: 'postgres',\n});")),
    "node hmac": ("src/webhooks/verify.ts", signing,
        ("import { createHmac } from 'node:crypto';\n\nexport const digest = (body: string) =>\n"
        "  createHmac('sha256', '<V>').update(body).digest('hex');")),
    "cookie parser": ("server.js", signing,
        "const cookieParser = require('cookie-parser');\n\napp.use(express.json());\napp.use(cookieParser('<V>'));"),
    "nodemailer": ("utils/mailer.js", mail,
        ("module.exports = nodemailer.createTransport({\n  service: 'gmail',\n  auth: {\n"
        "    user: '<USER>@<APP>.io',\n    pass: '<V>',\n  },\n});")),
    "btoa basic": ("src/api/client.ts", password,
        "export const headers = {\n  Authorization: 'Basic ' + btoa('<USER>:<V>'),\n};"),
    "mongoose url": ("config/db.js", bare,
        "const mongoose = require('mongoose');\n\nmongoose.connect('mongodb+srv://<USER>:<V>@db.<APP>.io/<APP>');"),
    "cryptojs": ("src/utils/storage.js", password,
        "import CryptoJS from 'crypto-js';\n\nconst seal = (text) => CryptoJS.AES.encrypt(text, '<V>').toString();"),
    "supabase service role": ("lib/admin.ts", lambda: supabase("service_role"),
        "import { createClient } from '@supabase/supabase-js';\n\nexport const admin = createClient(url, '<V>');"),
    "stripe live": ("routes/checkout.js", lambda: "sk" + "_li" + "ve_51" + draw(97),
        "const router = require('express').Router();\nconst stripe = require('stripe')('<V>');"),
    "go basic auth": ("internal/crm/client.go", password,
        'package crm\n\nfunc authorize(req *http.Request) {\n\treq.SetBasicAuth("<USER>", "<V>")\n}'),
    "go mysql dsn": ("store/db.go", bare,
        'package db\n\nfunc New() (*sql.DB, error) {\n\treturn sql.Open("mysql", "<USER>:<V>@tcp(db:3306)/<APP>")\n}'),
    "go signed string": ("auth/token.go", signing,
        'package auth\n\nfunc sign(t *jwt.Token) (string, error) {\n\treturn t.SignedString([]byte("<V>"))\n}'),
    "go cookie store": ("web/session.go", signing,
        'package web\n\nimport "github.com/gorilla/sessions"\n\nvar store = sessions.NewCookieStore([]byte("<V>"))'),
    "jdbc": ("src/main/java/dao/Database.java", password,
        ('class Database {\n    Connection open() throws SQLException {\n        return DriverManager.getConnection(\n'
        '            "jdbc:mysql://db.<APP>.io:3306/<APP>", "<USER>", "<V>");\n    }\n}')),
    "java key spec": ("src/main/java/util/Aes.java", lambda: draw(random.choice([16, 32])),
        'class Aes {\n    private final Key spec = new SecretKeySpec("<V>".getBytes(), "AES");\n}'),
    "javamail": ("src/main/java/mail/Login.java", lambda: mail(""),
        ('class Login extends Authenticator {\n    protected PasswordAuthentication getPasswordAuthentication() {\n'
        '        return new PasswordAuthentication("<USER>@<APP>.io", "<V>");\n    }\n}')),
    "spring datasource": ("src/main/resources/application-prod.properties", chosen,
        "server.port=8080\nspring.datasource.username=<USER>\nspring.datasource.password=<V>"),
    "keycloak client": ("src/main/resources/application.yml", guid,
        "keycloak:\n  realm: <APP>\n  resource: <USER>\n  credentials:\n    secret: <V>"),
    "ruby basic auth": ("app/services/invoice_sync.rb", password,
        "request = Net::HTTP::Get.new(uri)\nrequest.basic_auth '<USER>', '<V>'\nhttp.request(request)"),
    "ruby hmac": ("lib/signer.rb", signing,
        "def signature(payload)\n  OpenSSL::HMAC.hexdigest('SHA256', '<V>', payload)\nend"),
    "rails key file": ("config/credentials/production.key", lambda: draw(32, HEX), "<V>"),
    "rails database": ("config/database.yml", chosen,
        "production:\n  adapter: postgresql\n  username: <USER>\n  password: <V>\n  pool: 5"),
    "mysqli": ("includes/connect.php", password,
        '<?php\n$conn = mysqli_connect("localhost", "<APP>_<USER>", "<V>", "<APP>");'),
    "pdo": ("src/Database.php", password,
        "<?php\n$pdo = new PDO('mysql:host=db.<APP>.io;dbname=<APP>', '<USER>', '<V>');"),
    "wordpress": ("wp-config.php", password, "<?php\ndefine( 'DB_USER', '<USER>' );\ndefine( 'DB_PASSWORD', '<V>' );"),
    "network credential": ("Services/EmailService.cs", password,
        ('using System.Net;\n\nvar smtp = new SmtpClient("smtp.office365.com", 587);\n'
        'smtp.Credentials = new NetworkCredential("<USER>@<APP>.io", "<V>");')),
    "symmetric security key": ("Program.cs", lambda: draw(random.randint(32, 64)),
        ('var parameters = new TokenValidationParameters\n{\n'
        '    IssuerSigningKey = new SymmetricSecurityKey(Encoding.UTF8.GetBytes("<V>")),\n};')),
    "appsettings connection": ("Api/appsettings.Production.json", password,
        '{\n  "ConnectionStrings": {\n    "Default": "Server=db;Database=<APP>;User Id=<USER>;Password=<V>;"\n  }\n}'),
    "appsettings jwt": ("Api/appsettings.json", signing,
        '{\n  "Jwt": {\n    "Issuer": "<APP>",\n    "Key": "<V>"\n  },\n  "AllowedHosts": "*"\n}'),
    "mysqldump": ("scripts/backup.sh", bare, "#!/bin/sh\nmysqldump -u <USER> -p<V> <APP> | gzip > <APP>.sql.gz"),
    "curl user": ("bin/reindex.sh", password,
        "#!/bin/bash\ncurl -sS -X POST \\\n  -u '<USER>:<V>' \\\n  \"$SEARCH_URL/orders/_refresh\""),
    "curl cookie": ("scripts/export.sh", lambda: draw(32, HEX).upper(),
        "#!/bin/sh\ncurl -b 'JSESSIONID=<V>' \"$PORTAL/export\" -o orders.csv"),
    "sshpass": ("deploy.sh", chosen, "#!/bin/bash\nnpm run build\nsshpass -p '<V>' scp -r dist <USER>@web01:/var/www"),
    "docker login": (".gitlab-ci.yml", bare,
        "publish:\n  stage: deploy\n  script:\n    - docker login -u <USER> -p <V> registry.<APP>.io"),
    "redis server": ("docker-compose.prod.yml", bare,
        "services:\n  cache:\n    image: redis:7\n    command: redis-server --appendonly yes --requirepass <V>"),
    "github token": ("scripts/release.sh", lambda: checksummed("gh" + "p_"),
        '#!/bin/sh\necho <V> | gh auth login --with-token\ngh release create "$1"'),
    "kubernetes data": ("k8s/database.yaml", lambda: b64(password()),
        "apiVersion: v1\nkind: Secret\nmetadata:\n  name: <APP>-db\ntype: Opaque\ndata:\n  <USER>: <V>"),
    "kubernetes string data": ("deploy/gateway.yaml", signing,
        'apiVersion: v1\nstringData:\n  UPSTREAM: "<V>"\nkind: Secret\nmetadata:\n  name: <APP>-gateway'),
    "compose secret file": ("secrets/db_root_password.txt", password, "<V>"),
    "pgpass": ("ops/.pgpass", bare, "db.<APP>.io:5432:<APP>:<USER>:<V>"),
    "netrc": ("docker/.netrc", bare, "machine files.<APP>.io\n  login <USER>\n  password <V>"),
    "solana wallet": ("wallets/deployer.json", lambda: str(list(random.randbytes(64))).replace(" ", ""), "<V>"),
    "dotenv uuid": (".env.production", guid, "NODE_ENV=production\nPOSTMARK_SERVER_TOKEN=<V>\nPORT=3000"),
    "dotenv mail": (".env", mail, 'MAIL_HOST=smtp.gmail.com\nMAIL_USERNAME=<USER>@<APP>.io\nMAIL_PASSWORD="<V>"'),
    "json uuid": ("config/production.json", guid, '{\n  "hubspot": {\n    "apiKey": "<V>",\n    "retries": 3\n  }\n}'),
    "ansible password": ("group_vars/production.yml", chosen, 'ansible_user: <USER>\nansible_become_pass: "<V>"'),
    "sendgrid": ("app.yaml", lambda: "S" + "G." + draw(22, URL_SAFE) + "." + draw(43, URL_SAFE),
        "runtime: python312\nenv_variables:\n  MAILER: <V>"),
}

DECOYS: dict[str, Shape] = {
    "firebase web key": ("src/firebase.js", lambda: "AI" + "za" + "Sy" + draw(33, URL_SAFE),
        "var firebaseConfig = {\n  apiKey: '<V>',\n  authDomain: '<APP>.firebaseapp.com',\n  projectId: '<APP>',\n};"),
    "supabase anon": ("src/lib/supabase.ts", lambda: supabase("anon"),
        "const supabaseKey = '<V>';\nexport const supabase = createClient(url, supabaseKey);"),
    "docsearch": ("website/docusaurus.config.js", lambda: draw(32, HEX),
        ("module.exports = {\n  themeConfig: {\n    algolia: {\n      apiKey: '<V>',\n      indexName: '<APP>',\n"
        "    },\n  },\n};")),
    "stripe publishable": ("src/checkout.ts", lambda: "pk" + "_li" + "ve_51" + draw(97),
        "import { loadStripe } from '@stripe/stripe-js';\n\nexport const stripe = loadStripe('<V>');"),
    "recaptcha site key": ("src/environments/environment.prod.ts", lambda: "6L" + draw(38, URL_SAFE),
        "export const environment = {\n  production: true,\n  recaptchaSiteKey: '<V>',\n};"),
    "sealed secret": ("k8s/sealed-db.yaml", lambda: b64(b"\x02\x00" + random.randbytes(550)),
        "apiVersion: bitnami.com/v1alpha1\nkind: SealedSecret\nspec:\n  encryptedData:\n    password: <V>"),
    "ejson": ("config/secrets.ejson", lambda: f"EJ[1:{noise(32)}:{noise(24)}:{noise(36)}]",
        '{\n  "database_password": "<V>"\n}'),
    "sops": ("helm/secrets.yaml", lambda: f"ENC[AES256_GCM,data:{noise(18)},iv:{noise(32)},tag:{noise(16)},type:str]",
        "postgres:\n  password: <V>\nsops:\n  version: 3.9.0"),
    "kms cipher text": ("serverless.yml", lambda: b64(b"\x01\x02\x02\x00\x78" + random.randbytes(160)),
        "service: <APP>\nprovider:\n  name: aws\n  environment:\n    DB_PASSWORD: <V>"),
    "jenkins cipher text": ("jenkins/casc.yaml", lambda: b64(b"\x01" + b"\0\0\0\x10" * 2 + random.randbytes(32)),
        'credentials:\n  - usernamePassword:\n      username: <USER>\n      password: "{<V>}"'),
    "jasypt": ("src/main/resources/application.properties", lambda: noise(48),
        "spring.datasource.username=<USER>\nspring.datasource.password=ENC(<V>)"),
    "rails cipher text": ("config/credentials.yml.enc", lambda: f"{noise(300)}--{noise(12)}--{noise(16)}", "<V>"),
    "lock integrity": ("package-lock.json", lambda: noise(64),
        '{\n  "packages": {\n    "node_modules/jsonwebtoken": {\n      "integrity": "sha512-<V>"\n    }\n  }\n}'),
    "helm checksum": ("deploy/web.yaml", lambda: draw(64, HEX),
        "kind: Deployment\nspec:\n  template:\n    metadata:\n      annotations:\n        checksum/secret: <V>"),
    "key fingerprint": ("Dockerfile", lambda: draw(40, HEX).upper(),
        'FROM debian:12\nENV GPG_KEY=<V>\nRUN gpg --batch --recv-keys "$GPG_KEY"'),
    "nested shell default": ("docker/entrypoint.sh", lambda: random.choice(WORDS).upper(),
        '#!/bin/sh\nexport DB_PASSWORD="${DB_PASSWORD:-${<V>_DB_PASSWORD:-}}"\nexec "$@"'),
    "flag from a variable": ("scripts/restore.sh", lambda: random.choice(WORDS).upper(),
        '#!/bin/sh\nmysql -u <USER> -p"$<V>_PASS" <APP> < "$1"'),
    "percent-encoded data": ("tests/test_urls.py", lambda: "".join(f"%{ord(c):02X}" for c in draw(6, "/:@?# ")),
        'def test_userinfo_is_decoded():\n    assert parse("http://user:<V>@localhost/").username == "user"'),
    "tenant id": ("Web/appsettings.json", guid, '{\n  "AzureAd": {\n    "TenantId": "<V>"\n  }\n}'),
    "user secrets id": ("Web/Web.csproj", guid,
        "<Project>\n  <PropertyGroup>\n    <UserSecretsId><V></UserSecretsId>\n  </PropertyGroup>\n</Project>"),
    "secret's name": ("charts/web/values.yaml", lambda: f"{random.choice(WORDS)}-db-{draw(5, LOWER)}",
        "postgresql:\n  auth:\n    username: <USER>\n    existingSecret: <V>"),
    "signer from the environment": ("src/session.js", lambda: random.choice(WORDS).upper(),
        "const token = jwt.sign({ aud: '<APP>' }, process.env['<V>_JWT_SECRET'], { algorithm: 'HS256' });"),
    "placeholder": (".env.example", lambda: f"your-{random.choice(['gmail', 'smtp', 'app'])}-password-here",
        "MAIL_HOST=smtp.gmail.com\nMAIL_PASSWORD=<V>"),
    "test password": ("spec/requests/login_spec.rb", chosen,
        "RSpec.describe 'login' do\n  let(:user) { create(:user, password: '<V>') }\nend"),
    "storage key": ("src/main/java/prefs/Keys.java", lambda: f"{random.choice(WORDS)}_token_v{draw(1, DIGITS)}",
        'final class Keys {\n    static final String AUTH_TOKEN_KEY = "<V>";\n}'),
}


def write(root: Path, number: int, kind: str, shape: Shape, secret: bool) -> Planted:
    name, make, template = shape
    before, after = template.replace("<APP>", random.choice(APPS)).replace("<USER>", random.choice(USERS)).split("<V>")
    path = f"{number:04}/{name}"
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_text(f"{before}{make()}{after}\n", encoding="utf-8")
    line = before.count("\n") + 1
    return Planted(path, range(line, line + 1), secret, kind)


def plant(root: Path) -> list[Planted]:
    planted: list[Planted] = []
    for shapes, secret in ((SECRETS, True), (DECOYS, False)):
        for kind, shape in shapes.items():
            for _ in range(INSTANCES):
                planted.append(write(root, len(planted), kind, shape, secret))
    return planted
