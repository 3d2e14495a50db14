// Package userdocs has only tests. They check the README, docs/ and examples/ against the code.
package userdocs

// The reference is made from the schemas, so this folder's name must sort after theirs.
//go:generate go test -run TestReferenceIsFresh -update
