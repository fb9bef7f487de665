import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * HBase's own client, driven by the tests over standard input. It keeps to the calls that 1.x and 2.x share.
 * A request is a line of words between tabs; bytes are spelled as the HBase shell spells them (\xFF).
 * The answer is any number of lines, then "OK" or "FAILED reason".
 */
@SuppressWarnings("deprecation")
public class HBaseClient {
  static Connection hbase;
  static Admin admin;
  static final PrintWriter out = new PrintWriter(new OutputStreamWriter(System.out, StandardCharsets.UTF_8));

  public static void main(String[] arguments) throws Exception {
    org.apache.hadoop.conf.Configuration settings = HBaseConfiguration.create();
    // The servers' short lease is there to test weir, not this client.
    settings.setInt("hbase.client.scanner.timeout.period", 60_000);
    hbase = ConnectionFactory.createConnection(settings);
    admin = hbase.getAdmin();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; out.flush()) {
      List<String> words = Arrays.asList(line.split("\t", -1));
      try {
        answer(words.get(0), TableName.valueOf(words.get(1)), words.subList(2, words.size()));
        out.println("OK");
      } catch (Exception failure) {
        out.println("FAILED " + failure.toString().replace('\n', ' '));
      }
    }
    System.exit(0);
  }

  static void answer(String verb, TableName table, List<String> words) throws Exception {
    switch (verb) {
      case "create": create(table, words.get(0).split(","), words.subList(1, words.size())); break;
      case "disable": admin.disableTable(table); break;
      case "exists": out.println(admin.tableExists(table)); break;
      case "put": put(table, words); break;
      case "scan": scan(table); break;
      case "has": out.println(hbase.getTable(table).exists(new Get(Bytes.toBytesBinary(words.get(0))))); break;
      case "bytes": out.println(Bytes.toStringBinary(bytes(words.get(0), words.get(1)))); break;
      case "hash": out.println(Arrays.hashCode(Bytes.toBytesBinary(words.get(0)))); break;
      case "flush": admin.flush(table); break;
      case "split": split(table, Bytes.toBytesBinary(words.get(0))); break;
      case "move": move(table, Integer.parseInt(words.get(0))); break;
      case "regions": for (HRegionLocation region : regions(table)) out.println(region.getPort()); break;
      default: throw new IllegalArgumentException(verb);
    }
  }

  static byte[] bytes(String type, String value) {
    switch (type) {
      case "boolean": return Bytes.toBytes(Boolean.parseBoolean(value));
      case "short": return Bytes.toBytes(Short.parseShort(value));
      case "int": return Bytes.toBytes(Integer.parseInt(value));
      case "long": return Bytes.toBytes(Long.parseLong(value));
      case "float": return Bytes.toBytes(Float.parseFloat(value));
      case "double": return Bytes.toBytes(Double.parseDouble(value));
      default: return Bytes.toBytes(new java.math.BigDecimal(value));
    }
  }

  static void drop(TableName table) throws IOException {
    if (!admin.tableExists(table)) return;
    if (admin.isTableEnabled(table)) admin.disableTable(table);
    admin.deleteTable(table);
  }

  /** Families keep three versions, so that an old value which comes back is noticed. */
  static void create(TableName table, String[] families, List<String> splitKeys) throws IOException {
    try {
      admin.getNamespaceDescriptor(table.getNamespaceAsString());
    } catch (NamespaceNotFoundException missing) {
      admin.createNamespace(NamespaceDescriptor.create(table.getNamespaceAsString()).build());
    }
    drop(table);
    HTableDescriptor shape = new HTableDescriptor(table);
    for (String family : families) shape.addFamily(new HColumnDescriptor(family).setMaxVersions(3));
    if (splitKeys.isEmpty()) admin.createTable(shape);
    else admin.createTable(shape, splitKeys.stream().map(Bytes::toBytesBinary).toArray(byte[][]::new));
  }

  /** The words come in threes: row, family:qualifier, value. */
  static void put(TableName table, List<String> words) throws IOException {
    Map<String, Put> rows = new LinkedHashMap<>();
    for (int i = 0; i < words.size(); i += 3) {
      String[] column = words.get(i + 1).split(":", 2);
      rows.computeIfAbsent(words.get(i), row -> new Put(Bytes.toBytesBinary(row)))
          .addColumn(Bytes.toBytesBinary(column[0]), Bytes.toBytesBinary(column[1]), Bytes.toBytesBinary(words.get(i + 2)));
    }
    try (BufferedMutator writer = hbase.getBufferedMutator(table)) {
      for (Put row : rows.values()) writer.mutate(row);
    }
  }

  static void scan(TableName table) throws IOException {
    try (ResultScanner rows = hbase.getTable(table).getScanner(new Scan())) {
      for (Result row : rows) {
        for (Cell cell : row.rawCells()) {
          out.println(String.join("\t", Bytes.toStringBinary(row.getRow()),
              Bytes.toStringBinary(CellUtil.cloneFamily(cell)) + ":" + Bytes.toStringBinary(CellUtil.cloneQualifier(cell)),
              Bytes.toStringBinary(CellUtil.cloneValue(cell))));
        }
      }
    }
  }

  static List<HRegionLocation> regions(TableName table) throws IOException {
    List<HRegionLocation> regions = new ArrayList<>();
    try (RegionLocator locator = hbase.getRegionLocator(table)) {
      for (byte[] start : locator.getStartKeys()) regions.add(locator.getRegionLocation(start, true));
    }
    return regions;
  }

  interface Attempt { boolean done() throws Exception; }

  /** Splits and moves are requests that a busy cluster may refuse or drop. */
  static void insist(String what, Attempt attempt) throws Exception {
    Exception last = null;
    for (int tries = 0; tries < 300; tries++, Thread.sleep(200)) {
      try {
        if (attempt.done()) return;
      } catch (IOException refused) {
        last = refused;
      }
    }
    throw new IOException("could not " + what + ": " + last);
  }

  static void split(TableName table, byte[] key) throws Exception {
    insist("split", () -> {
      for (HRegionLocation region : regions(table)) if (Arrays.equals(region.getRegionInfo().getStartKey(), key)) return true;
      admin.split(table, key);
      return false;
    });
  }

  /** Moves every region of the table to the server on the given port. */
  static void move(TableName table, int port) throws Exception {
    insist("move", () -> {
      ServerName target = null;
      for (ServerName server : admin.getClusterStatus().getServers()) {
        if (server.getPort() == port && (target == null || server.getStartcode() > target.getStartcode())) target = server;
      }
      if (target == null) return false;
      boolean done = true;
      for (HRegionLocation region : regions(table)) {
        if (target.equals(region.getServerName())) continue;
        admin.move(region.getRegionInfo().getEncodedNameAsBytes(), Bytes.toBytes(target.getServerName()));
        done = false;
      }
      return done;
    });
  }
}
