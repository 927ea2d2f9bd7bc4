// Package audit works out afresh what the records of a store should add up to, and
// says where they do not. [Run] reads one snapshot and changes nothing. For a fault in
// what is derived from other records, it leaves a [Remedy].
package audit
