// Package migrations holds the database schema as goose migrations. One that has been released is never edited.
package migrations

import "embed"

// Files are the migrations, in the order of their names.
//
//go:embed *.sql
var Files embed.FS
