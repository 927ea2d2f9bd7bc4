// Package campaign puts real servers, bridges and users through faults under a mixed
// load, and then accounts for every message. docs/faults.md has the method.
//
// Its parts are packages of their own: topology is what runs, load what is sent,
// faults what goes wrong, ledger what was confirmed, and checker what is then required.
// A [Campaign] puts them together, here and for package cluster.
package campaign
