package lightgbm_spark.util

import java.net.URL
import java.nio.file.{Files, Path}

/** Creates temporary folders that only this user can enter, so that JVMs never share a file. */
private[lightgbm_spark] object TempFolder {

  /** Copies the sources to a new folder under these names. They are deleted when the JVM ends. */
  def holding(sources: Seq[(String, URL)]): Seq[Path] = {
    val folder = Files.createTempDirectory("lightgbm-spark-")
    folder.toFile.deleteOnExit()
    sources.toList.map { case (name, source) =>
      val file = folder.resolve(name)
      file.toFile.deleteOnExit()
      closing(source.openStream())(Files.copy(_, file))
      file
    }
  }
}
