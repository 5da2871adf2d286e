import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;

/** `java Trust.java BUNDLE` makes this Java trust the certificates in a PEM file too. */
class Trust {
  private static final char[] STOCK_PASSWORD = "changeit".toCharArray();

  public static void main(String[] arguments) throws Exception {
    var file = Path.of(System.getProperty("java.home"), "lib/security/cacerts").toFile();
    KeyStore store = KeyStore.getInstance(file, STOCK_PASSWORD);
    try (var bundle = new FileInputStream(arguments[0])) {
      for (Certificate each : CertificateFactory.getInstance("X.509").generateCertificates(bundle)) {
        if (store.getCertificateAlias(each) == null) {
          store.setCertificateEntry("system-" + store.size(), each);
        }
      }
    }
    try (var output = new FileOutputStream(file)) {
      store.store(output, STOCK_PASSWORD);
    }
  }
}
