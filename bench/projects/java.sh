setup='{uses: actions/setup-java@v4, with: {distribution: temurin, java-version: 17}}'
steps='mvn --batch-mode test'

start() {
  echo target >.gitignore
  echo '<project>
  <modelVersion>4.0.0</modelVersion><groupId>example</groupId><artifactId>shop</artifactId><version>1</version>
  <properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
  <dependencies>
    <dependency><groupId>com.google.code.gson</groupId><artifactId>gson</artifactId><version>2.11.0</version></dependency>
    <dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.10.2</version><scope>test</scope></dependency>
  </dependencies>
  <build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version></plugin></plugins></build>
</project>' >pom.xml
  mkdir -p src/main/java src/test/java
}

imports='import static org.junit.jupiter.api.Assertions.assertEquals;
import org.junit.jupiter.api.Test;'

module() {
  echo "class M$1 { static String label(int size) { return new com.google.gson.Gson().toJson(size + $1); } }" >"src/main/java/M$1.java"
  { echo "$imports"; echo "class M$1Test {"
    for t in $(seq 10); do echo "  @Test void labels$t() { assertEquals(\"$((t + $1))\", M$1.label($t)); }"; done
    echo '}'
  } >"src/test/java/M$1Test.java"
}

pages() {
  printf '// Attempt %s.\nclass Pages {\n  static int count(int items, int size) { return %s; }\n}\n' "$2" "$1" >src/main/java/Pages.java
  printf '%s\nclass PagesTest {\n  @Test void rounds() { assertEquals(3, Pages.count(21, 10)); }\n}\n' "$imports" >src/test/java/PagesTest.java
}

slow() { printf '%s\nclass SlowTest {\n  @Test void waits() throws Exception { Thread.sleep(30000); }\n}\n' "$imports" >src/test/java/SlowTest.java; }
