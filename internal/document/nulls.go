package document

import "github.com/getkin/kin-openapi/openapi3"

// DropNulls removes null members at every level, since null means absent. In a map whose value schema has
// x-null-means, a null becomes that value instead. A null list item stays, for Check to refuse.
func DropNulls(value map[string]any, schema *openapi3.Schema) {
	dropNulls(value, rootOf(schema))
}

func dropNulls(value any, at *place) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			memberAt := at.member(key)
			switch meaning := memberAt.extension("x-null-means"); {
			case member != nil:
				dropNulls(member, memberAt)
			case meaning != nil && at.schema.Properties[key] == nil:
				value[key] = clone(meaning)
			default:
				delete(value, key)
			}
		}
	case []any:
		for index, item := range value {
			dropNulls(item, at.item(index))
		}
	}
}

// clone keeps an edit of one document from changing the schema, which all requests share.
func clone(value any) any {
	switch value := value.(type) {
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, member := range value {
			object[key] = clone(member)
		}
		return object
	case []any:
		list := make([]any, len(value))
		for index, item := range value {
			list[index] = clone(item)
		}
		return list
	default:
		return value
	}
}
