rootProject.name = "layout-gate-sample"
include("core", "cache")

dependencyResolutionManagement {
    repositories { mavenCentral() }
}
