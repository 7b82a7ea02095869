plugins { `java-library` }

dependencies {
    api(project(":core"))
    compileOnly("org.apache.commons:commons-lang3:3.17.0")
}
