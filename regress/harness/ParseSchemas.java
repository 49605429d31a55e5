import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.Set;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;

/** Reads one Avro schema a line, and prints a line for each that Avro's library refuses. */
class ParseSchemas {
    public static void main(String[] arguments) throws IOException {
        var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = lines.readLine()) != null; ) {
            try {
                check(new Schema.Parser().setValidateDefaults(true).parse(line), new HashSet<>());
            } catch (RuntimeException refusal) {
                System.out.printf("%s in %.300s%n", refusal, line);
            }
        }
    }

    /** The parser drops a logical type that makes no sense, and builds no default. Readers do. */
    static void check(Schema schema, Set<String> records) {
        LogicalTypes.fromSchema(schema);
        switch (schema.getType()) {
            case ARRAY -> check(schema.getElementType(), records);
            case MAP -> check(schema.getValueType(), records);
            case UNION -> schema.getTypes().forEach(branch -> check(branch, records));
            case RECORD -> {
                if (!records.add(schema.getFullName())) return;
                for (Schema.Field field : schema.getFields()) {
                    check(field.schema(), records);
                    if (field.hasDefaultValue()) GenericData.get().getDefaultValue(field);
                }
            }
            default -> {}
        }
    }
}
