// Package keys holds every use of cryptography in ums, and the names that keys
// are bound to.
//
// Everything starts from a [Secret]: it derives further secrets, seals data,
// and stands for a [Signer] or an [Opener]. Each hash, derivation, seal and
// signature is made under a [Label], so that one made for one purpose is
// worthless for another.
//
// A person's [Phrase] derives their [Root], which endorses an [Identity]. Their
// target agent binds that to an [Address] with a [Certificate].
package keys
