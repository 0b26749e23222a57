! A product of assumed-shape arrays, whose strides are known only at run time.
module kernel
  implicit none
contains
  subroutine shaped_product(c, a, b)
    real(8), intent(out) :: c(:, :)
    real(8), intent(in) :: a(:, :), b(:, :)
    integer :: i, j, k
    do j = 1, size(c, 2)
      do i = 1, size(c, 1)
        c(i, j) = 0
        do k = 1, size(a, 2)
          c(i, j) = c(i, j) + a(i, k) * b(k, j)
        end do
      end do
    end do
  end subroutine
end module

module driver
  use harness
  use kernel
  real(8), pointer :: c(:, :), a(:, :), b(:, :)
contains
  subroutine setup(n, seed) bind(c)
    integer(8), value :: n, seed
    c => matrix(side_of(n), side_of(n))
    a => matrix(side_of(n), side_of(n))
    b => matrix(side_of(n), side_of(n))
  end subroutine

  subroutine run() bind(c)
    call shaped_product(c, a, b)
  end subroutine
end module
