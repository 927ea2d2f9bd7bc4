// Package tism defines the targeted immutable short message.
//
// [Seal] makes a [TISM] from a head and a body, under a content key of its own.
// Anyone can check a TISM against its [ID], and each chunk of a large body
// against the TISM, so any replica can serve it and none can alter it. Only the
// content key opens it: see [TISM.Open].
//
// Seal once, store the bytes, and resend those. A second sealing of the same
// text is another message.
package tism
