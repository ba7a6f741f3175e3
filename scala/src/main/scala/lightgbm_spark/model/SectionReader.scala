package lightgbm_spark.model

import java.io.{BufferedReader, StringReader}
import java.nio.charset.StandardCharsets.UTF_8

import lightgbm_spark.model.Section.{EndOfTrees, demand}
import lightgbm_spark.util.{ParallelMap, closing}

/**
 * Reads a model's text in one pass: the header, then the trees, then the rest. It holds only a few
 * trees at a time, since a text may take much of the heap.
 */
private[lightgbm_spark] final class SectionReader(text: String) {
  private val lines = {
    val reader = new BufferedReader(new StringReader(text))
    if (text.startsWith("\uFEFF")) reader.skip(1)
    Iterator.continually(reader.readLine()).takeWhile(_ != null).map(_.trim).buffered
  }

  // Before version 2.2, LightGBM had no line of its own for the end of the trees.
  private var ends = Set(EndOfTrees, "feature importances:")

  val header: Section = section()

  if (header.has("version") && header.text("version") != "v2") ends = Set(EndOfTrees)

  val trees: Iterator[Section] = new Iterator[Section] {
    override def hasNext: Boolean = {
      demand(lines.hasNext, s"it is cut off before the line `$EndOfTrees`")
      !ends(lines.head)
    }
    override def next(): Section = section(lines.next())
  }

  /** Converts each of `trees` with its number, on several threads. */
  def mapTrees[A](convert: (Section, Int) => A): Vector[A] =
    closing(new ParallelMap(Runtime.getRuntime.availableProcessors min 8))(inParallel =>
      inParallel(trees.zipWithIndex)(convert.tupled).toVector)

  /** Returns the lines after the trees. Call it only once `trees` is exhausted. */
  def rest(): Vector[String] = {
    val all = lines.toVector.reverse.dropWhile(_.isEmpty).reverse
    if (all.head == EndOfTrees) all.tail else "" +: all
  }

  private def section(title: String*): Section = {
    val own = Array.newBuilder[String] ++= title
    while (lines.hasNext && !lines.head.startsWith("Tree=") && !ends(lines.head))
      own += lines.next()
    // Reports a truncated text here, since a later error would only name a missing key.
    demand(lines.hasNext, s"it is cut off before the line `$EndOfTrees`")
    new Section(own.result().filter(_.nonEmpty))
  }
}

private[lightgbm_spark] object SectionReader {

  /**
   * Applies these edits to the header and trees, in LightGBM's layout with new `tree_sizes`. Any
   * thread may edit a tree.
   */
  def rewritten(text: String, header: Section => Section = identity)(
      tree: (Section, Int) => Section): String = {
    val sections = new SectionReader(text)
    val trees = sections.mapTrees(tree(_, _).lines.mkString("", "\n", "\n\n"))
    val sizes = trees.map(_.getBytes(UTF_8).length + 1)
    val first = header(sections.header).updated("tree_sizes" -> sizes).lines.toVector
    String.join("\n", ((first :+ "") ++ trees ++ (EndOfTrees +: sections.rest() :+ "")): _*)
  }
}
