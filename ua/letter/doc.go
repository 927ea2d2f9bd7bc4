// Package letter writes and reads internet messages (RFC 5322 and MIME).
//
// Fill in a [Draft] to write one. [Read] shows one to a [Visitor], and
// [Summarise] takes from its first bytes what a listing needs. [Outline] finds
// where its parts lie, a [Block] edits its header and leaves the rest alone,
// and a [Report] says that it was not delivered.
//
// Three things always hold:
//
//   - Everything streams. Memory does not grow with the size of a message, and
//     time grows only in proportion to it, whatever its shape.
//   - No content is an error. Odd mail, or bytes that are no mail at all, are
//     shown as well as can be. Reading fails only if the source or the visitor
//     does, and then it always fails. Only a Block, which is held whole,
//     refuses a header for its length.
//   - Every string and every piece of text handed out is valid UTF-8, except
//     a Block's raw values. It is still a stranger's text, and may hold control
//     characters: escape it for a terminal, and let package save turn a name
//     into a path.
package letter

// The limits on reading. A message that passes one is still read to its end.
const (
	// maxDepth bounds nesting. What lies deeper is one attachment.
	maxDepth = 32
	// maxParts bounds the parts of a message. What follows them in each open
	// multipart is one attachment.
	maxParts = 10_000
	// maxField bounds the bytes kept of one header field.
	maxField = 128 << 10
	// maxHeld bounds the text that waits to see whether a better one follows.
	maxHeld = 256 << 10
	// maxReplay bounds what is remembered of a part that is both an attachment
	// and readable, to be shown after the visitor has consumed it.
	maxReplay = 1 << 20
	// maxDescribed bounds the bytes of header fields that one outline repeats.
	// Parts that come after it keep only their place, type and encoding.
	maxDescribed = 2 << 20
	// maxListed bounds each list in an outline, such as the mailboxes in To.
	maxListed = 5000
	// maxSummarised bounds how far Summarise looks for text.
	maxSummarised = 2 << 20
)

// The sizes of buffers. Most parts of most messages fit the small one.
const (
	smallBuffer = 4 << 10
	largeBuffer = 64 << 10
)
