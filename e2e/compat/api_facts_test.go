package compat

import (
	"fmt"
	"go/types"
	"iter"
	"reflect"
	"slices"
	"strings"
)

// api collects the facts of a Go API. It calls a type what users call it, so a type may move
// to another package, or change its name, if it leaves an alias behind.
type api struct {
	names map[*types.TypeName]string
	facts []string
}

// apiFacts describes the packages. Where a type has several names, it uses one that the saved facts have.
func apiFacts(packages []*types.Package, saved []string) []string {
	objects := map[string]types.Object{}
	var old, added []string
	for _, pkg := range packages {
		prefix := strings.TrimPrefix(strings.TrimPrefix(pkg.Path(), module+"/"), "github.com/pollkeeper/")
		for _, name := range pkg.Scope().Names() {
			object, name := pkg.Scope().Lookup(name), prefix+"."+name
			if !object.Exported() {
				continue
			}
			objects[name] = object
			if slices.Contains(saved, name+" type") {
				old = append(old, name)
			} else {
				added = append(added, name)
			}
		}
	}
	names := slices.Concat(sorted(old), sorted(added))
	a := api{names: map[*types.TypeName]string{}}
	for _, name := range names {
		_, isType := objects[name].(*types.TypeName)
		if named, ok := types.Unalias(objects[name].Type()).(*types.Named); ok && isType && isOurs(named) && a.names[named.Obj()] == "" {
			a.names[named.Obj()] = name
		}
	}
	for _, name := range names {
		a.object(name, objects[name])
	}
	return a.facts
}

func isOurs(named *types.Named) bool {
	return named.Obj().Pkg() != nil && strings.HasPrefix(named.Obj().Pkg().Path(), module)
}

func (a *api) add(format string, args ...any) {
	a.facts = append(a.facts, fmt.Sprintf(format, args...))
}

func (a *api) object(name string, object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		a.add("%s const %s = %s", name, a.spell(object.Type()), object.Val().ExactString())
	case *types.Var:
		a.add("%s var %s", name, a.spell(object.Type()))
	case *types.Func:
		a.add("%s %s", name, a.spell(object.Type()))
	case *types.TypeName:
		a.add("%s type", name)
		if named, ok := types.Unalias(object.Type()).(*types.Named); ok && a.names[named.Obj()] == name {
			a.define(name, named)
		} else {
			a.add("%s = %s", name, a.spell(object.Type()))
		}
	}
}

func (a *api) define(name string, named *types.Named) {
	if named.TypeParams() != nil {
		a.add("%s of %s", name, a.typeParams(named.TypeParams()))
	}
	switch underlying := named.Underlying().(type) {
	case *types.Struct:
		a.add("%s is struct", name)
		a.fields(name, underlying)
		if types.Comparable(named) {
			a.add("%s is comparable", name)
		}
	case *types.Interface:
		a.add("%s is interface", name)
		// One fact has all the methods, so that a new one loses it. An unexported method keeps users from implementing it.
		if !slices.ContainsFunc(slices.Collect(underlying.Methods()), func(method *types.Func) bool { return !method.Exported() }) {
			a.add("%s is implemented by %s", name, a.spell(underlying))
		}
	default:
		a.add("%s is %s", name, a.spell(underlying))
	}
	for receiver, set := range map[string]types.Type{"value": named, "pointer": types.NewPointer(named)} {
		for method := range types.NewMethodSet(set).Methods() {
			if method.Obj().Exported() {
				a.add("%s.%s %s method %s", name, method.Obj().Name(), receiver, a.spell(method.Type()))
			}
		}
	}
}

func (a *api) fields(name string, fields *types.Struct) {
	for i := range fields.NumFields() {
		field, kind := fields.Field(i), "field"
		if field.Embedded() {
			kind = "embedded"
		}
		if field.Exported() {
			a.add("%s.%s %s %s json:%q", name, field.Name(), kind, a.spell(field.Type()), reflect.StructTag(fields.Tag(i)).Get("json"))
		} else if field.Embedded() {
			embedded := field.Type()
			if pointer, ok := embedded.(*types.Pointer); ok {
				embedded = pointer.Elem()
			}
			if promoted, ok := embedded.Underlying().(*types.Struct); ok {
				a.fields(name+".(promoted)", promoted)
			}
		}
	}
}

// spell writes a type with its aliases resolved and without the names of parameters.
func (a *api) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if t.TypeArgs() == nil {
			return a.name(t)
		}
		return a.name(t.Origin()) + "[" + list(t.TypeArgs().Types(), a.spell) + "]"
	case *types.Basic:
		return types.Typ[t.Kind()].Name() // byte is uint8
	case *types.TypeParam:
		return fmt.Sprint("$", t.Index())
	case *types.Pointer:
		return "*" + a.spell(t.Elem())
	case *types.Slice:
		return "[]" + a.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), a.spell(t.Elem()))
	case *types.Map:
		return "map[" + a.spell(t.Key()) + "]" + a.spell(t.Elem())
	case *types.Chan:
		return map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + a.spell(t.Elem())
	case *types.Signature:
		return a.signature(t)
	case *types.Interface:
		if t.Empty() {
			return "any"
		}
		if t.IsMethodSet() {
			return "interface{" + list(t.Methods(), func(method *types.Func) string { return method.Name() + " " + a.spell(method.Type()) }) + "}"
		}
	}
	return types.TypeString(t, nil)
}

// name also defines a type that users cannot name, since they can still use its fields and methods.
func (a *api) name(named *types.Named) string {
	if !isOurs(named) {
		return types.TypeString(named, nil)
	}
	if a.names[named.Obj()] == "" {
		a.names[named.Obj()] = "(unexported)." + named.Obj().Name()
		a.define(a.names[named.Obj()], named)
	}
	return a.names[named.Obj()]
}

func (a *api) signature(signature *types.Signature) string {
	spell := func(variable *types.Var) string { return a.spell(variable.Type()) }
	spelt := "func" + a.typeParams(signature.TypeParams()) + "(" + list(signature.Params().Variables(), spell)
	if signature.Variadic() {
		spelt += "..."
	}
	if signature.Results().Len() > 0 {
		spelt += ") (" + list(signature.Results().Variables(), spell)
	}
	return spelt + ")"
}

func (a *api) typeParams(params *types.TypeParamList) string {
	if params == nil {
		return ""
	}
	return "[" + list(params.TypeParams(), func(param *types.TypeParam) string { return a.spell(param.Constraint()) }) + "]"
}

func list[T any](items iter.Seq[T], spell func(T) string) string {
	var spelt []string
	for item := range items {
		spelt = append(spelt, spell(item))
	}
	return strings.Join(spelt, ", ")
}
