package lightgbm_spark.scheduling

import java.io.IOException

import scala.collection.mutable
import scala.concurrent.duration._

import lightgbm_spark.network.{Link, Waiter}
import lightgbm_spark.scheduling.Message._

/** What the driver knows of the workers of one attempt, from their links. */
private[scheduling] final class Roll(placement: Placement, silence: Duration, onNote: Any => Unit)
    extends AutoCloseable {
  private final class Member(val rank: Int, val link: Link) {
    val reader = new Message.Reader(link)
    var hello = Option.empty[Hello]
    var lastHeard: Deadline = Deadline.now
    var hasSpokenLast = false
    var isGone = false
  }

  private val members = mutable.Map.empty[Int, Member]
  private val doubles = mutable.Buffer.empty[Link]
  private val told = mutable.LinkedHashMap.empty[Int, Failure]
  private var lastArrival = Option.empty[Deadline]
  private val seating = new Seating(placement)
  private var hasRoster = false
  private var listenedAt = Deadline.now

  /** By rank, in the order in which they were heard. */
  def failures: Seq[(Int, Failure)] = told.toList

  /** Those whose links closed with no last word, as when a process dies. */
  def vanished: Seq[Int] =
    members.values.filter(m => m.isGone && !m.hasSpokenLast).map(_.rank).toList

  /** Those that had been silent for too long when the driver last listened. */
  def frozen: Seq[Int] =
    present.filter(m => !m.hasSpokenLast && listenedAt - m.lastHeard > silence).map(_.rank)

  def allHaveLeft: Boolean = present.isEmpty

  /** Since when some have been waiting for the others. */
  def incompleteSince: Option[Deadline] = lastArrival.filter(_ => hellos.size < placement.workers)
  def size: Int = members.size
  def crowding: Option[String] = seating.crowding(hellos)
  def absent: Seq[Int] = (0 until placement.workers).filter(site(_).isEmpty)

  def site(rank: Int): Option[Site] = members.get(rank).flatMap(_.hello).map(_.site)
  def name(rank: Int): String = s"worker $rank" + site(rank).fold("")(" on " + _.toString)

  def interests: Seq[Waiter.Interest] = present.map(_.link.interest(wantsMessage = true))

  def admit(rank: Int, link: Link): Unit = members.get(rank) match {
    case None =>
      members(rank) = new Member(rank, link)
      lastArrival = Some(Deadline.now)
    case Some(first) =>
      // A speculative copy waits until Spark kills it. A task that runs again has no team left.
      doubles += link
      if (first.isGone) record(rank, Echo("Spark ran its task again"))
  }

  def record(rank: Int, failure: Failure): Unit = told.getOrElseUpdate(rank, failure)

  def listen(): Unit = {
    listenedAt = Deadline.now
    present.foreach(listenTo)
    if (!hasRoster && hellos.size == placement.workers) seating.seats(hellos).foreach { seats =>
      hasRoster = true
      for ((seat, rank) <- seats.zipWithIndex)
        Message.send(members(rank).link, Roster(hellos.map(_.address), seat))
    }
  }

  /** Ends the attempt for all that are still at work. */
  def hangUp(): Unit = {
    hasRoster = true
    present.foreach(member => guarding(member)(member.link.hangUp()))
  }

  override def close(): Unit = {
    seating.close()
    (members.values.map(_.link) ++ doubles).foreach(_.close())
  }

  private def hellos: Seq[Hello] = (0 until placement.workers).flatMap(members.get).flatMap(_.hello)

  private def present: Seq[Member] = members.values.filterNot(_.isGone).toList

  private def listenTo(member: Member): Unit = {
    val (before, messages) = (member.link.bytesReceived, mutable.Buffer.empty[Message])
    guarding(member) {
      Iterator
        .continually(member.reader.next())
        .takeWhile(_.nonEmpty)
        .foreach(messages ++= _)
      member.link.flush()
    }
    messages.foreach {
      case hello: Hello => member.hello = Some(hello)
      case Note(content) => onNote(content)
      case failure: Failure =>
        member.hasSpokenLast = true
        record(member.rank, failure)
      case Finished => member.hasSpokenLast = true
      case Tick | _: Roster => ()
    }
    if (member.link.bytesReceived > before) member.lastHeard = Deadline.now
  }

  private def guarding(member: Member)(use: => Unit): Unit =
    try use
    catch { case _: IOException => member.isGone = true }
}
