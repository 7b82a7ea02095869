plugins { base }

val checkLayouts by tasks.registering(Exec::class) {
    dependsOn(provider { allprojects.mapNotNull { it.tasks.findByName("classes") } })
    commandLine("layoutinspect", "check", "--junit", "build/layout.xml")
}
tasks.check { dependsOn(checkLayouts) }
