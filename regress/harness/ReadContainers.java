import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;

/** Prints each datum of the given container files as a line of JSON. */
class ReadContainers {
    public static void main(String[] paths) throws IOException {
        var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        for (String path : paths) {
            try (var file = new DataFileReader<>(new File(path), new GenericDatumReader<>())) {
                for (Object datum : file) out.println(GenericData.get().toString(datum));
            }
        }
    }
}
