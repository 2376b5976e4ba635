//! The options of what a row can see, which rays, points and movers have alike.

/// Defines the methods for a batch that has a field `visibility`.
macro_rules! visibility_options {
    () => {
        /// Lets each row see only what is in its own [world](crate::Object::world), and what is in all. A scene
        /// that has worlds needs this. For scenes only.
        #[must_use]
        pub fn worlds(mut self, worlds: impl Into<Integers<'a>>) -> Self {
            self.visibility.worlds = Some(worlds.into());
            self
        }

        /// Hides from each row one primitive of the scene's first object, such as the one that it starts on.
        /// [`NONE`](crate::NONE) hides nothing. For scenes only.
        ///
        /// A row ignores one thing, so this and its like replace each other. Only the
        /// [instances](Self::ignore_instances) stay until they are given again.
        ///
        /// In a scene of several objects this sets the report's
        /// [`ambiguous_ignore`](crate::Report::ambiguous_ignore).
        #[must_use]
        pub fn ignore(self, primitives: impl Into<Integers<'a>>) -> Self {
            Self { visibility: self.visibility.ignore(None, Some(primitives.into())), ..self }
        }

        /// As [`ignore`](Self::ignore), in a scene of several objects.
        #[must_use]
        pub fn ignore_in(
            self,
            objects: impl Into<Integers<'a>>,
            primitives: impl Into<Integers<'a>>,
        ) -> Self {
            let visibility = self.visibility.ignore(Some(objects.into()), Some(primitives.into()));
            Self { visibility, ..self }
        }

        /// Hides from each row a whole object, in place of one primitive. [`NONE`](crate::NONE) hides nothing. For
        /// scenes only.
        #[must_use]
        pub fn ignore_objects(self, objects: impl Into<Integers<'a>>) -> Self {
            Self { visibility: self.visibility.ignore(Some(objects.into()), None), ..self }
        }

        /// Names the [instance](crate::Object::instances) of the object or primitive that each row ignores;
        /// [`NONE`](crate::NONE) stands for all. On its own, it hides an instance of the first object. Without it,
        /// an object is hidden in all its instances, and a primitive in instance 0 alone, which sets the report's
        /// [`ambiguous_ignore`](crate::Report::ambiguous_ignore).
        #[must_use]
        pub fn ignore_instances(mut self, instances: impl Into<Integers<'a>>) -> Self {
            self.visibility.instances = Some(instances.into());
            self
        }
    };
}
pub(crate) use visibility_options;
